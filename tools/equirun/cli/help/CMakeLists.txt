add_custom_command(
  OUTPUT ${PROJECT_BINARY_DIR}/equirun.1.gz
  COMMAND equirun_command __manual > equirun.1
  COMMAND gzip -9nf equirun.1
  WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
  DEPENDS equirun_command
  COMMENT "Writing the man page"
  VERBATIM)
add_custom_target(equirun_manual ALL DEPENDS ${PROJECT_BINARY_DIR}/equirun.1.gz)

# Installs the man page and the shells' completions under a folder such as share.
function(install_command_help share)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  install(FILES ${PROJECT_BINARY_DIR}/equirun.1.gz DESTINATION ${share}/man/man1)
  install(FILES ${here}/equirun.bash DESTINATION ${share}/bash-completion/completions RENAME equirun)
  install(FILES ${here}/equirun.fish DESTINATION ${share}/fish/vendor_completions.d)
  # Debian's zsh reads the first under /usr, and every zsh the second under /usr/local.
  foreach(folder vendor-completions site-functions)
    install(FILES ${here}/equirun.zsh DESTINATION ${share}/zsh/${folder} RENAME _equirun)
  endforeach()
endfunction()
