sources += files(
  'transport.c',
  'ucx.c',
  'ucx_text.c',
)
