sources += files(
  'calls.c',
  'helper.c',
  'message.c',
  'office.c',
  'queue.c',
)
