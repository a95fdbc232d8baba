package cijob

import (
	"bytes"
	"os"
)

const addMask = "::add-mask::"

// DivertMasks returns output without its ::add-mask:: lines, if another program reads the pipe, as tee does.
// The runner is told of those directly, so that their values stay out of that program's files.
func DivertMasks(output []byte, pipe *os.File) []byte {
	if !bytes.Contains(output, []byte("::")) {
		return output
	}
	var rest, commands []byte
	defer func() { clear(commands) }()
	for line := range bytes.Lines(output) {
		command := bytes.TrimLeft(line, " \t")
		if len(command) > len(addMask) && bytes.EqualFold(command[:len(addMask)], []byte(addMask)) && line[len(line)-1] == '\n' {
			commands = append(commands, line...)
		} else {
			rest = append(rest, line...)
		}
	}
	if commands == nil || !isReadByOthers(pipe) || tellRunner(commands) != nil {
		return output
	}
	return rest
}

func tellRunner(commands []byte) error {
	runner, release, err := openRunner()
	if err != nil {
		return err
	}
	defer release()
	line := append([]byte("\n"), commands...) // a command counts only at the start of a line
	defer clear(line)
	_, err = runner.Write(line)
	return err
}
