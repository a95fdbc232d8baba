package config

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"pentect/internal/envvar"
	"pentect/internal/fault"
	"pentect/internal/textfile"
)

const (
	// FileName is the name of the user's config and of the one in a project's .pentect folder.
	FileName = "config.toml"

	maxFileSize = 1 << 20
	fixHint     = "docs/reference/config.md lists the settings"
)

// document is the stored format. A setting that the file leaves out is nil.
type document struct {
	Handles struct {
		Scope *Scope `toml:"scope"`
	} `toml:"handles"`
	Session struct {
		Idle *Duration `toml:"idle"`
	} `toml:"session"`
	Files struct {
		Remember *bool `toml:"remember"`
	} `toml:"files"`
	Redaction struct {
		Mode          *Mode     `toml:"mode"`
		PII           *bool     `toml:"pii"`
		ExtraPatterns []Pattern `toml:"extra_patterns"`
		RuleFiles     []string  `toml:"rule_files"`
		Allow         []string  `toml:"allow"`
	} `toml:"redaction"`
	Output struct {
		Restore *bool `toml:"restore"`
	} `toml:"output"`
	Compatibility struct {
		UnknownFormats *UnknownFormats `toml:"unknown_formats"`
	} `toml:"compatibility"`
	Image struct {
		OCR       *OCR       `toml:"ocr"`
		Unscanned *Unscanned `toml:"unscanned"`
	} `toml:"image"`
	Ask struct {
		Tunnel *Tunnel `toml:"tunnel"`
	} `toml:"ask"`
	Store struct {
		Key *string `toml:"key"`
	} `toml:"store"`
	Programs  []Program  `toml:"programs"`
	Overrides []Override `toml:"overrides"`
}

// Load returns the defaults, overlaid by the config in userDir, by that of the
// project if there is one, and by the variables that force a mode for one run.
func Load(userDir, project string) (config Config, warnings []string, err error) {
	config = Default()
	layers := []layer{{path: filepath.Join(userDir, FileName)}}
	if project != "" && filepath.Join(project, ".pentect") != userDir {
		layers = append(layers, layer{path: filepath.Join(project, ".pentect", FileName), project: project})
	}
	for _, l := range layers {
		doc, err := read(l.path)
		if errors.Is(err, os.ErrNotExist) {
			continue
		}
		if err == nil {
			err = l.apply(doc, &config)
		}
		if err != nil {
			return Config{}, nil, fault.WithHint(err, fixHint)
		}
		warnings = append(warnings, l.warnings...)
	}
	switch {
	case os.Getenv(envvar.RedactOutput) == "1":
		config.Redaction.Mode = ModeRedact
	case os.Getenv(envvar.NoOutputScan) == "1":
		config.Redaction.Mode = ModeOff
	}
	return config, warnings, nil
}

func read(path string) (*document, error) {
	// A repository could link its config to a pipe or a terminal, and every command would hang.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	doc := new(document)
	return doc, DecodeTOML(path, text, doc)
}

// DecodeTOML decodes the text of the file at path, and refuses unknown keys. An error names the file and the line.
func DecodeTOML[Document any](path string, text []byte, doc *Document) error {
	err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(doc)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("%s, line %d: unknown key %q", path, line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		return fmt.Errorf("%s, line %d: %s", path, line, plainCause(err))
	}
	if err != nil {
		return fmt.Errorf("%s: %s", path, plainCause(err))
	}
	return nil
}

// plainCause words the decoder's error without Go's types.
func plainCause(err error) string {
	cause := strings.TrimPrefix(err.Error(), "toml: ")
	switch {
	case strings.HasSuffix(cause, "at start of value"):
		return "expected a value; text needs straight quotes, with only plain spaces before it"
	case !strings.HasPrefix(cause, "cannot "):
		return cause
	case strings.HasSuffix(cause, "bool"):
		return "expected true or false, without quotes"
	case strings.HasSuffix(cause, "int"):
		return "expected a whole number, without quotes"
	case strings.HasSuffix(cause, "[]string"):
		return `expected a list, as in ["…"]`
	case strings.HasSuffix(cause, "Pattern"):
		return `expected a list, as in [{ label = "…", regex = '…' }]`
	}
	return "the value is of the wrong type; text needs quotes, and a [section] takes no value"
}
