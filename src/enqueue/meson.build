sources += files(
  'handle.c',
  'helper.c',
  'message.c',
  'office.c',
  'queue.c',
)
