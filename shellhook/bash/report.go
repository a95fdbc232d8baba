package bash

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"pentect/broker"
	"pentect/broker/mask"
)

// reportFunction ends the text of a temporary shell. What it is given goes to no program.
const reportFunction = "__pentect_report"

// notePrefix starts the name of a file that tells a shell something, such as the variables to adopt.
const notePrefix = "shell-"

// reported returns the words by which a temporary shell describes a variable: its name, its
// attributes, the number of its elements, their keys and their values.
func reported(name, attributes string) string {
	return strings.ReplaceAll(` NAME -`+attributes+` ${NAME[@]+"${#NAME[@]}" "${!NAME[@]}" "${NAME[@]}"} .`, "NAME", name)
}

// report answers __pentect_report. It masks the variables, and writes the file that __pentect_adopt sources.
func (h *helper) report(args []string) error {
	message, err := readMessage()
	if err != nil || len(args) != 1 {
		return errors.Join(err, errors.New("the temporary shell's variables cannot be read"))
	}
	client, err := h.connect()
	if err != nil {
		return err
	}
	words := strings.Split(string(message), "\x00")
	texts := make([]mask.Text, len(words))
	for i, word := range words {
		texts[i].Data = []byte(word)
	}
	masked, _, err := client.MaskTexts(texts, broker.MaskOptions{})
	if err != nil {
		return err
	}
	var out strings.Builder
	hidden := func(at int) string {
		if masked[at] != nil {
			return string(masked[at])
		}
		return words[at]
	}
	for at := 0; at+2 < len(words); {
		name, attributes := words[at], words[at+1]
		count, err := strconv.Atoi(words[at+2])
		if at += 3; err != nil || at+2*count >= len(words) {
			out.WriteString("unset -v " + name + "\n")
			continue
		}
		var keys, values []string
		for i := range count {
			keys, values = append(keys, hidden(at+i)), append(values, hidden(at+count+i))
		}
		out.WriteString(assignment(name, attributes, keys, values))
		at += 2*count + 1
	}
	return writeNote(args[0], out.String())
}

// writeNote also tidies up for the shells, which would need a process to remove a file.
func writeNote(path, text string) error {
	dir := filepath.Dir(path)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), notePrefix) && time.Since(info.ModTime()) > time.Hour {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // the next note tries again
		}
	}
	return os.WriteFile(path, []byte(text), 0o600)
}

func assignment(name, attributes string, keys, values []string) string {
	if name == "PWD" {
		return "[[ $PWD == " + quote(values[0]) + " ]] || builtin cd -- " + quote(values[0]) + "\n"
	}
	declare := "declare -g" + strings.TrimPrefix(attributes, "-") + " " + name
	if len(keys) == 1 && keys[0] == "0" {
		return declare + "=" + quote(values[0]) + "\n"
	}
	var elements []string
	for i, key := range keys {
		elements = append(elements, "["+quote(key)+"]="+quote(values[i]))
	}
	return declare + "=(" + strings.Join(elements, " ") + ")\n"
}
