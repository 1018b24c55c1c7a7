//! A pod's network identity, as OpenContrail records it in an annotation.

use std::net::IpAddr;

use podgate_document::{Arena, Invalid, Node, Value, read_json};

/// The annotation that holds a pod's network identity.
pub const ANNOTATION: &str = "opencontrail.org/pod-state";

/// An unknown part is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    /// The virtual interface's id.
    pub uuid: String,
    /// The MAC address of the pod's interface.
    pub mac_address: String,
    /// Its IP address.
    pub ip_address: String,
    /// Its default gateway.
    pub gateway: String,
}

impl Identity {
    /// The first address of a CNI plugin's result, with its gateway and its interface's MAC address.
    pub fn from_cni(result: Node<'_>) -> Result<Self, Invalid<'_>> {
        // Before version 0.3, a result had one address of each family and no interfaces.
        let older = || ["ip4", "ip6"].into_iter().find_map(|key| result.get(key).present());
        let Some(config) = result.get("ips").items().next().or_else(older) else {
            return Err(match result.get("msg").as_str() {
                Some(why) => result.invalid(format_args!("the CNI plugin failed: {why}")),
                None => result.invalid("not a CNI result with an IP address"),
            });
        };
        let address = ip(config.get("address").present().unwrap_or(config.get("ip")))?;
        let is_default_route = |route: &Node| {
            route.get("dst").text() == if address.is_ipv4() { "0.0.0.0/0" } else { "::/0" }
        };
        let mut routes = result.get("routes").items().chain(config.get("routes").items());
        let routed = routes.find(is_default_route).map(|route| route.get("gw"));
        let mut gateways = [Some(config.get("gateway")), routed].into_iter().flatten();
        let gateway = gateways.find(|it| !it.is_null() && it.value() != "".into());

        let mut interfaces = result.get("interfaces").items();
        let interface = match config.get("interface").as_int().map(usize::try_from) {
            Some(Ok(index)) => interfaces.nth(index),
            _ => interfaces.find(|interface| !interface.get("sandbox").text().is_empty()),
        };
        let mac: Option<String> = interface.map_or(Ok(None), |it| it.get("mac").decode())?;
        Ok(Self {
            uuid: String::new(),
            mac_address: mac.unwrap_or_default(),
            ip_address: address.to_string(),
            gateway: gateway.map(ip).transpose()?.map(|it| it.to_string()).unwrap_or_default(),
        })
    }

    /// The annotation's new value; nothing if the `recorded` one already says the same.
    pub fn replacing(&self, recorded: Option<&str>) -> Option<String> {
        let arena = Arena::new();
        // As for Go's decoder, keys may be in any case, and what cannot be read is empty.
        let old = recorded.map(|text| read_json(&arena, text).unwrap_or_default());
        let says = |old: Value, (key, value): (&str, &str)| {
            let entry = old.entries().iter().rfind(|entry| entry.0.eq_ignore_ascii_case(key));
            entry.map_or("", |entry| entry.1.text()) == value
        };
        let is_same = old.is_some_and(|old| self.fields().into_iter().all(|it| says(old, it)));
        (!is_same).then(|| arena.map(self.fields().map(|(k, v)| (k, v.into()))).to_string())
    }

    /// A pod's manifest with this identity.
    pub fn recorded_in<'a>(&self, pod: Node<'a>) -> Value<'a> {
        let (arena, place) = (pod.arena(), pod.get("metadata").get("annotations").get(ANNOTATION));
        match self.replacing(place.as_str()) {
            Some(value) => pod.with(arena, place.path(), arena.str(&value)),
            None => pod.value(),
        }
    }

    fn fields(&self) -> [(&str, &str); 4] {
        [
            ("uuid", &self.uuid),
            ("macAddress", &self.mac_address),
            ("ipAddress", &self.ip_address),
            ("gateway", &self.gateway),
        ]
    }
}

/// An address, without the length of its network's prefix.
pub fn parse_address(text: &str) -> Result<IpAddr, &'static str> {
    let (address, length) = text.split_once('/').unwrap_or((text, "0"));
    length.parse::<u8>().ok().and(address.parse().ok()).ok_or("expected an IP address")
}

fn ip(node: Node<'_>) -> Result<IpAddr, Invalid<'_>> {
    parse_address(node.text()).map_err(|why| node.invalid(why))
}
