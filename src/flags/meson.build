sources += files(
  'delivery.c',
  'relay.c',
  'state.c',
)
