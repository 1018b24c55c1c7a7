image: registry.example/shop/api:2.4
hostNetwork: false
