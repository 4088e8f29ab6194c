# SPDX-License-Identifier: BSD-3-Clause
# A user's project with no language but CUDA, and a device link.
cmake_minimum_required(VERSION 3.18)
project(user CUDA)

find_package(partix REQUIRED)
add_executable(first ${SOURCE}/examples/first/first.cu)
set_target_properties(first PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
target_link_libraries(first partix::partix)
