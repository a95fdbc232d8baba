package wrapper

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"pentect/bindings"
	"pentect/broker"
	"pentect/broker/detect"
	"pentect/broker/store"
	"pentect/exec"
	"pentect/exec/pinned"
	"pentect/internal/fault"
	"pentect/internal/memfile"
	"pentect/shellhook"
)

// delivery puts values in a child's channels.
type delivery struct {
	client *broker.Client
	// program and host are the child's name and its destination in the activity log.
	program, host string

	env   *environment
	files memfile.Folder
	proxy *pinned.Proxy
	// stdin is the pipe of --secret-stdin.
	stdin *os.File
}

// wanted is a value that a flag or a rewritten command asks for.
type wanted struct {
	variable string
	ref      bindings.Ref
	// written is the REF as the user gave it, if they did.
	written string
	// fileName is the name that the user gave a secret file, if they did.
	fileName string
}

func (d *delivery) deliver(launch *shellhook.Launch, options Options, spec *exec.Spec) error {
	variables, err := parseAssignments("--env", options.Env)
	if err != nil {
		return err
	}
	for _, variable := range slices.Sorted(maps.Keys(launch.Values)) {
		variables = append(variables, wanted{variable: variable, ref: launch.Values[variable]})
	}
	files, err := parseFiles(options.SecretFiles)
	if err != nil {
		return err
	}
	if err := d.addDeclared(options.Declared, spec); err != nil {
		return err
	}
	if err := d.addEnvFiles(options.EnvFiles); err != nil {
		return err
	}
	if !options.RawStdout && spec.Content != exec.Data {
		d.proxy.Excuse()
	}
	if err := d.each(variables, "env", func(w wanted, value []byte) error { return d.env.addValue(w.variable, value) }); err != nil {
		return err
	}
	if err := d.each(files, "file", func(w wanted, value []byte) error { return d.addFile(w, value, spec) }); err != nil {
		return err
	}
	return d.addStdin(options.SecretStdin, spec)
}

// addDeclared says which inherited variables it changes, since `PORT=4000 pentect run` would else be ignored in silence.
func (d *delivery) addDeclared(names []Declared, spec *exec.Spec) error {
	var variables, files []wanted
	for _, declared := range names {
		w := wanted{variable: declared.Variable, ref: bindings.Ref{Name: declared.Name}, fileName: declared.File}
		if declared.File == "" {
			variables = append(variables, w)
		} else {
			files = append(files, w)
		}
	}
	var replaced []string
	err := d.each(variables, "env", func(w wanted, value []byte) error {
		if inherited := d.env.get(variableOf(w.variable)); inherited != "" && inherited != string(value) && !d.proxy.Swaps(value, inherited) {
			replaced = append(replaced, w.variable)
		}
		return d.env.addValue(w.variable, value)
	})
	if err != nil {
		return err
	}
	if len(replaced) > 0 {
		d.client.Session().Warn("the manifest replaces what the environment has for " + strings.Join(replaced, ", ") +
			"; to override a name, run `pentect run -- env NAME=VALUE PROGRAM`")
	}
	return d.each(files, "file", func(w wanted, value []byte) error { return d.addFile(w, value, spec) })
}

// parseAssignments parses NAME=REF, and REF alone, which names the variable too.
func parseAssignments(flag string, assignments []string) (all []wanted, err error) {
	for _, assignment := range assignments {
		variable, written, named := strings.Cut(assignment, "=")
		if !named {
			written = assignment
		}
		w := wanted{variable: variable, written: written}
		if w.ref, err = bindings.ParseRef(written); err != nil {
			return nil, fault.New(flag+": "+err.Error(), storeFirst)
		}
		if !named && !bindings.IsName(variable) {
			w.variable = w.ref.Label()
		}
		if !bindings.IsName(w.variable) || bindings.Reserved(w.variable) {
			return nil, errors.New(flag + ": NAME in NAME=REF must be a variable's name, and not one of Pentect's own")
		}
		all = append(all, w)
	}
	return all, nil
}

// parseFiles parses assignments that may end in :FILE.
func parseFiles(assignments []string) (all []wanted, err error) {
	for _, assignment := range assignments {
		parsed, err := parseAssignments("--secret-file", []string{assignment}) // $env:PENTECT_NAME has a colon of its own
		if colon := strings.LastIndexByte(assignment, ':'); err != nil && colon >= 0 {
			if parsed, err = parseAssignments("--secret-file", []string{assignment[:colon]}); err != nil {
				return nil, err
			}
			parsed[0].fileName = assignment[colon+1:]
			err = fault.WithHint(memfile.CheckName(parsed[0].fileName), "write it as in --secret-file NAME=REF:key.pem")
		}
		if err != nil {
			return nil, err
		}
		all = append(all, parsed...)
	}
	return all, nil
}

const storeFirst = "the flag takes a reference, never a value: store the value first with `pentect set NAME`"

// each fetches values and hands them to use.
func (d *delivery) each(all []wanted, channel string, use func(w wanted, value []byte) error) error {
	for batch := range slices.Chunk(all, broker.FetchBatch) {
		refs := make([]bindings.Ref, len(batch))
		for i, w := range batch {
			refs[i] = w.ref
		}
		values, err := d.client.Fetch(refs, broker.Use{Channel: channel, Program: d.program, Host: d.host})
		if err != nil {
			return d.withoutMisplacedValue(err, batch, refs)
		}
		defer store.Wipe(values)
		for i, w := range batch {
			if err := use(w, values[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// withoutMisplacedValue keeps a message from repeating an unknown name that may be a value, as in --env TOKEN=hunter2.
func (d *delivery) withoutMisplacedValue(err error, batch []wanted, refs []bindings.Ref) error {
	entries, _ := d.client.Lookup(refs) // if the broker is gone, err says so
	for i, entry := range entries {
		w := batch[i]
		if entry.State == store.Unknown && entry.Source == "" && w.ref.IsNamed() && MayBeValue(w.written, w.written == w.variable) {
			return fault.New("a flag names something that this session does not hold", storeFirst)
		}
	}
	return err
}

// MayBeValue reports whether text, which was given where a reference belongs, should not be repeated.
// anyCase accepts a name that is not in capitals.
func MayBeValue(text string, anyCase bool) bool {
	if text == "" || strings.Contains(text, bindings.Prefix) {
		return false
	}
	return (!anyCase && !bindings.IsLabel(text)) || detect.LooksRandom([]byte(text))
}

func (d *delivery) addFile(w wanted, value []byte, spec *exec.Spec) error {
	path, inherit, err := d.files.Add(cmp.Or(w.fileName, "secret"+extension(value)), value)
	if err != nil {
		return fmt.Errorf("cannot make the file for %s: %w", w.variable, err)
	}
	if inherit != nil {
		spec.Files = append(spec.Files, inherit)
	}
	d.env.add(w.variable + "=" + path)
	return nil
}

// extension tells Node's require and its like that a file is JSON. A bare number or string is more likely a password.
func extension(value []byte) string {
	text := bytes.TrimLeft(value, "\ufeff \t\r\n")
	if len(text) > 0 && (text[0] == '{' || text[0] == '[') && json.Valid(text) {
		return ".json"
	}
	return ""
}

func (d *delivery) addStdin(written string, spec *exec.Spec) error {
	if written == "" {
		return nil
	}
	ref, err := bindings.ParseRef(written)
	if err != nil {
		return fault.New("--secret-stdin: "+err.Error(), storeFirst)
	}
	return d.each([]wanted{{ref: ref, written: written}}, "stdin", func(_ wanted, value []byte) (err error) {
		d.stdin, err = memfile.Pipe(value)
		spec.Stdin = d.stdin
		return err
	})
}

func (d *delivery) close() {
	d.proxy.End(pinned.NotRun)
	d.files.Remove()
	if d.stdin != nil {
		d.stdin.Close()
	}
}
