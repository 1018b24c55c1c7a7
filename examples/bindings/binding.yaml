apiVersion: v1
kind: Binding
metadata:
  name: web
target:
  kind: Node
  name: node-a
