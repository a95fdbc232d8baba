package measure

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// GoSource returns the Go files in the toolchain's source tree that keep accepts, one after another.
func GoSource(keep func(path string) bool) (text []byte, err error) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return nil, err
	}
	err = filepath.WalkDir(filepath.Join(strings.TrimSpace(string(root)), "src"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Ext(path) != ".go" || !keep(path) {
			return err
		}
		data, err := os.ReadFile(path)
		text = append(text, data...)
		return err
	})
	return text, err
}
