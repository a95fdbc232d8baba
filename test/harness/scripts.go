package harness

// StartedFiles writes files that each print the digest of the value T, and returns the lines that start them in any shell.
// None of the lines has a reference of its own.
func (s *Sandbox) StartedFiles() (lines []string) {
	Need(s.T, "make")
	const prints = `printf %s "$PENTECT_T" | sha256sum`
	s.Write("ops/run", "#!/bin/sh\n"+prints+"\n")
	s.Write("ops/t.tpl", "${PENTECT_T}")
	s.Write("Makefile", "sum:\n\t@printf %s \"$$PENTECT_T\" | sha256sum\n")
	return []string{"make sum", "ops/run", "sh ops/run", "cd ops && ./run && cd ..", "cat ops/t.tpl | envsubst | sha256sum",
		"env -C ops ../ops/run", `find . -name run -exec '{}' \;`, "echo ops/run | xargs -n1 sh"}
}
