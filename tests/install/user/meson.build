# A user's project, which gets partix from subprojects/partix.wrap.
project('user', 'c', default_options: ['c_std=c99'])

executable('bare', 'bare.c', dependencies: dependency('partix'))
executable('standard', 'standard.c', dependencies: dependency('partix-mpi'),
           override_options: ['c_std=c11'])
