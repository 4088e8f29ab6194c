sources += files(
  'delivery.c',
  'relay.c',
  'trigger.c',
)
