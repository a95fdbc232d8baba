package cijob

import (
	"bytes"
	"errors"
	"os"
	"slices"
)

// stepVariable has a new path in each step of a GitHub job.
const stepVariable = "GITHUB_ENV"

// shortestLine keeps a secret's lines such as "{" from being hidden all over the log.
const shortestLine = 4

var dataVariables = []string{stepVariable, "GITHUB_OUTPUT", "GITHUB_STATE"}

var errNoRunner = errors.New("no output of this step is known to lead to the runner")

// Step tells this step of a GitHub job from the others.
func Step() string { return os.Getenv(stepVariable) }

// StepFile is a file that GitHub's runner reads after a step, and whose content it may show.
type StepFile struct{ Variable, Path string }

// StepFiles returns those of this step's files that are not empty.
func StepFiles() (files []StepFile) {
	if !onGitHub() {
		return nil
	}
	for _, variable := range append([]string{"GITHUB_STEP_SUMMARY"}, dataVariables...) {
		path := os.Getenv(variable)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			files = append(files, StepFile{variable, path})
		}
	}
	return files
}

// IsStepData reports whether file is one from which the runner takes values for later steps.
func IsStepData(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && onGitHub() && slices.ContainsFunc(dataVariables, func(variable string) bool {
		other, err := os.Stat(os.Getenv(variable))
		return err == nil && other.Mode().IsRegular() && os.SameFile(info, other)
	})
}

// AddMasks tells the runner to hide the secrets for the rest of the job. It names
// each line by itself, since the runner masks its log and the summary line by line.
func AddMasks(secrets [][]byte) error {
	var commands []byte
	defer func() { clear(commands) }()
	for _, secret := range secrets {
		lines := bytes.FieldsFunc(secret, func(r rune) bool { return r == '\r' || r == '\n' })
		for _, line := range lines {
			line = bytes.TrimSpace(line)
			if len(line) >= shortestLine || len(lines) == 1 {
				commands = append(commands, addMask...)
				commands = append(commands, bytes.ReplaceAll(line, []byte("%"), []byte("%25"))...)
				commands = append(commands, '\n')
			}
		}
	}
	return tellRunner(commands)
}
