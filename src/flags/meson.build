sources += files(
  'delivery.c',
  'direct_path.c',
  'misuse.c',
  'relay.c',
  'scan.c',
  'state.c',
)
