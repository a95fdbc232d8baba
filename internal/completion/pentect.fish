complete --command pentect --arguments '(command pentect __complete (commandline --tokenize --cut-at-cursor --current-process)[2..])'
