//! The `WWW-Authenticate` header, by which a registry says how to sign in.

#[derive(Debug, PartialEq, Eq)]
pub enum Challenge {
    Basic,
    Bearer { realm: String, service: Option<String>, scope: Option<String> },
}

impl Challenge {
    /// Of all that these headers offer, a token if that is possible.
    pub fn best<'h>(headers: impl Iterator<Item = &'h str>) -> Option<Self> {
        let mut offers: Vec<(String, Vec<(String, String)>)> = Vec::new();
        for element in headers.flat_map(elements) {
            // An element is `Scheme`, `Scheme name=value` or `name=value`.
            let (head, value) = element.split_once('=').unzip();
            let mut words =
                head.unwrap_or(&element).split_whitespace().map(str::to_ascii_lowercase);
            let name = value.and_then(|_| words.next_back());
            offers.extend(words.map(|scheme| (scheme, Vec::new())));
            if let (Some((_, parameters)), Some(name), Some(value)) =
                (offers.last_mut(), name, value)
            {
                parameters.push((name, value.trim().into()));
            }
        }
        let offered = |scheme| offers.iter().find(|offer| offer.0 == scheme).map(|offer| &offer.1);
        let bearer = offered("bearer").and_then(|parameters| {
            let get =
                |name| parameters.iter().find(|pair| pair.0 == name).map(|pair| pair.1.clone());
            Some(Self::Bearer {
                realm: get("realm")?,
                service: get("service"),
                scope: get("scope"),
            })
        });
        bearer.or(offered("basic").map(|_| Self::Basic))
    }
}

/// Splits at the commas that are outside quotes, and drops the quoting.
fn elements(header: &str) -> Vec<String> {
    let (mut done, mut element, mut is_quoted) = (Vec::new(), String::new(), false);
    let mut chars = header.chars();
    while let Some(c) = chars.next() {
        match c {
            '"' => is_quoted = !is_quoted,
            '\\' if is_quoted => element.extend(chars.next()),
            ',' if !is_quoted => done.push(std::mem::take(&mut element)),
            _ => element.push(c),
        }
    }
    done.push(element);
    done
}

#[cfg(test)]
mod tests {
    use super::Challenge;

    #[test]
    fn a_token_is_preferred_and_quoted_commas_stay() {
        let header = r#"Basic realm="a, \"b\"", bearer Realm = "https://t.example/?a=b",service=r, scope="repository:x:pull,push""#;
        let expected = Challenge::Bearer {
            realm: "https://t.example/?a=b".into(),
            service: Some("r".into()),
            scope: Some("repository:x:pull,push".into()),
        };
        assert_eq!(Challenge::best([header].into_iter()), Some(expected));
    }

    #[test]
    fn an_unusable_offer_is_passed_over() {
        assert_eq!(Challenge::best(["Bearer", "BASIC"].into_iter()), Some(Challenge::Basic));
        assert_eq!(Challenge::best(["Negotiate", "=,\"", ""].into_iter()), None);
    }
}
