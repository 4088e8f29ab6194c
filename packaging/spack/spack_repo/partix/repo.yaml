repo:
  namespace: partix
  api: v2.0
