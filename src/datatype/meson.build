sources += files(
  'buffer.c',
  'datatype.c',
  'datatype_contents.c',
  'datatype_shape.c',
)
