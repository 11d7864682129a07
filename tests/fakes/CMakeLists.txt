# Drivers are never sanitized, and the host model's fibres would confuse the sanitizers.
add_compile_options(-fno-sanitize=all -fno-strict-aliasing -O3
                    $<$<PLATFORM_ID:Linux>:-fno-semantic-interposition>)
include_directories("${PROJECT_SOURCE_DIR}/kernels")
add_link_options(-fno-sanitize=all)

add_library(fake_core OBJECT fake.c host_model.cpp)
target_include_directories(fake_core PRIVATE "${generated}/kernels")
target_compile_features(fake_core PRIVATE cxx_std_17)
# gcc merges alike members of two panel sizes, and then warns of its own merge.
target_compile_options(fake_core PRIVATE -Wno-unknown-pragmas -Wno-array-bounds)

# Each library has a folder of its own, so that a test can put any of them on the path.
function(add_fake name source file windows_file)
  if(WIN32)
    set(file ${windows_file})
  endif()
  add_library(fake_${name} MODULE ${source})
  target_link_libraries(fake_${name} PRIVATE fake_core)
  target_compile_definitions(fake_${name} PRIVATE ${ARGN})
  set_target_properties(fake_${name} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${file}
                        LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${name}")
endfunction()

add_library(fake_ptx OBJECT ptx/matrix.c ptx/parse.c ptx/run.c ptx/scalar.c ptx/waiting.c)

add_fake(cuda fake_cuda.c libcuda.so.1 nvcuda.dll)
add_fake(cuda_incomplete fake_cuda.c libcuda.so.1 nvcuda.dll FAKE_INCOMPLETE)
target_link_libraries(fake_cuda PRIVATE fake_ptx)
target_link_libraries(fake_cuda_incomplete PRIVATE fake_ptx)
add_fake(nvml "fake_nvml.c;fake_nvml_health.c" libnvidia-ml.so.1 nvml.dll)
add_fake(nvml_incomplete fake_nvml.c libnvidia-ml.so.1 nvml.dll FAKE_INCOMPLETE)
add_fake(hip fake_hip.c libamdhip64.so.7 amdhip64_7.dll)
add_fake(hip5 fake_hip.c libamdhip64.so.5 amdhip64.dll FAKE_HIP_5)

if(WIN32)
  add_executable(fake_tool tool_windows.c)
  target_link_options(fake_tool PRIVATE -municode -s)
else()
  add_library(injector MODULE injector.c)
  target_link_libraries(injector PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(injector PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME libcuda.so.1
                        LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/injector")
endif()
