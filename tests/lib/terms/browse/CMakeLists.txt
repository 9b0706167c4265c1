equirun_test(browse_posts SOURCES browse_test.cpp LIBRARIES equirun_browse)
