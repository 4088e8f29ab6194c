if have_cuda
  first_example = executable('first', cuda_object.process('first.cu'),
                             dependencies: [partix_dep, cudart], link_language: 'c')
endif
