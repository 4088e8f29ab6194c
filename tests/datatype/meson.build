datatype_support = files('random_type.c', 'typed_array.c')

# The library exports none of these functions, so the test compiles its own copy.
mpi_tests += {'name': 'datatype-layout', 'ranks': 1,
              'sources': [files('layout.c', 'layout_check.c', '../../src/datatype/buffer.c',
                                '../../src/datatype/datatype.c', '../../src/datatype/contents.c',
                                '../../src/datatype/shape.c'), datatype_support],
              'include_directories': include_directories('../../src')}

mpi_tests += {'name': 'datatype-transfer', 'sources': [files('transfer.c'), datatype_support],
              'routes': every_route, 'apis': both_apis}
