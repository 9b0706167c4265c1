equirun_test(browse_posts SOURCES browse_test.cpp LIBRARIES equirun_browse)
target_compile_options(test_browse_posts PRIVATE -O1)
