// Command wordlist writes the detectors' dictionary: the words that are common
// in the comments of Go's own source, and those of extra.txt.
package main

import (
	_ "embed"
	"go/build"
	"io/fs"
	"log"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// minFiles is how many files must use a word for it to count as common.
const minFiles = 5

//go:embed extra.txt
var extra string

func main() {
	files, err := countFiles(filepath.Join(build.Default.GOROOT, "src"))
	if err != nil {
		log.Fatal(err)
	}
	maps.DeleteFunc(files, func(word string, n int) bool { return n < minFiles || !strings.ContainsAny(word, "aeiouy") })
	words := slices.AppendSeq(strings.Fields(extra), maps.Keys(files))
	slices.Sort(words)
	if err := os.WriteFile("words.txt", []byte(strings.Join(slices.Compact(words), "\n")+"\n"), 0o600); err != nil {
		log.Fatal(err)
	}
}

// countFiles returns, for each word, the number of files whose comments use it.
func countFiles(root string) (map[string]int, error) {
	comment, word := regexp.MustCompile(`// .*`), regexp.MustCompile(`^[A-Za-z][a-z]{2,15}$`)
	files := map[string]int{}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Ext(path) != ".go" {
			return err
		}
		source, err := os.ReadFile(path)
		seen := map[string]bool{}
		for _, line := range comment.FindAllString(string(source), -1) {
			for field := range strings.FieldsSeq(line) {
				if field = strings.TrimRight(field, ".,;:"); word.MatchString(field) {
					seen[strings.ToLower(field)] = true
				}
			}
		}
		for w := range seen {
			files[w]++
		}
		return err
	})
	return files, err
}
