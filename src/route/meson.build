sources += files(
  'choose.c',
  'copy.c',
  'link.c',
  'network.c',
  'staged.c',
  'tracing.c',
)
