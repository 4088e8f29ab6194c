sources += files(
  'transport.c',
  'ucx.c',
)
