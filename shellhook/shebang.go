package shellhook

import (
	"os"
	"os/exec"
	"strings"
)

// Shebang returns the file that program names, and the words of its #! line without env's -S. There are none if it is no script.
func Shebang(program string) (path string, words []string) {
	path, err := exec.LookPath(program)
	if err != nil {
		return "", nil
	}
	file, err := os.Open(path)
	if err != nil {
		return path, nil
	}
	defer file.Close()
	var head [256]byte
	n, _ := file.Read(head[:]) // what cannot be read is no script
	line, _, _ := strings.Cut(strings.TrimPrefix(string(head[:n]), "\ufeff"), "\n")
	if line, ok := strings.CutPrefix(line, "#!"); ok {
		words = strings.Fields(line)
	}
	if len(words) > 1 && (words[0] == "env" || strings.HasSuffix(words[0], "/env")) && words[1] == "-S" {
		words = append(words[:1], words[2:]...)
	}
	return path, words
}
