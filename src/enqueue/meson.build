sources += files(
  'helper.c',
  'message.c',
  'office.c',
  'queue.c',
)
