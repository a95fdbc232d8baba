package detect

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// fileKind is what a file's name says about its content.
type fileKind uint8

const (
	ordinaryFile fileKind = iota
	dotenvFile            // every value that import would hide
	keyFile               // every random token
	valueFile             // each line is a secret
	pgpassFile
)

func kindOfFile(name string) fileKind {
	if name == "" {
		return ordinaryFile
	}
	name = strings.ToLower(strings.ReplaceAll(name, `\`, "/"))
	folders, base := strings.Split(path.Dir(name), "/"), path.Base(name)
	switch ext := path.Ext(base); {
	case ext == ".pub", slices.Contains([]string{"known_hosts", "authorized_keys"}, strings.TrimSuffix(base, ".old")):
		return ordinaryFile
	case strings.HasPrefix(base, ".env"), ext == ".env", base == ".dev.vars":
		return dotenvFile
	case base == ".pgpass", base == "pgpass.conf":
		return pgpassFile
	case slices.Contains([]string{".pem", ".key", ".p8", ".ppk"}, ext), slices.Contains(folders, ".ssh"),
		ext == "" && strings.HasPrefix(base, "id_"), base == "credentials", strings.HasPrefix(base, "secrets."), strings.HasPrefix(base, "credentials."):
		return keyFile
	case ext == "" && strings.HasSuffix(path.Dir(name), "run/secrets"),
		(ext == "" || ext == ".txt" || ext == base || ext == ".secret" || ext == ".token") && strengthOf([]byte(strings.TrimSuffix(base, ".txt"))) >= token:
		return valueFile
	}
	return ordinaryFile
}

// strictLine applies the stricter rules of a file that is named like a secret to the line at i.
func (s *Scanner) strictLine(i int) {
	if s.origin+i == 0 && s.has(i, "\ufeff") {
		i += len("\ufeff")
	}
	switch s.file {
	case dotenvFile:
		s.dotenvLine(i)
	case keyFile:
		s.keyLine(i)
	case valueFile:
		s.consider(i)
		if end := s.run(i, isGraphic, MaxFinding); isBreak(s.at(end)) && s.at(i) != '#' && !isInert(s.slice(i, end)) {
			s.report(i, end, labelOf([]byte(path.Base(s.fileName))))
		}
	case pgpassFile:
		if host := s.run(i, isLoginField, maxName); s.at(i) != '#' && s.at(host) == ':' {
			s.pgpass(host)
		}
	case ordinaryFile:
	}
}

func (s *Scanner) dotenvLine(i int) {
	i = s.run(i, oneOf(" \t#"), maxIndent)
	if s.has(i, "export ") {
		i = s.pad(i + len("export "))
	}
	f := field{strength: password, start: i, end: s.run(i, isDotted, maxName), raw: true}
	equals := s.pad(f.end)
	if f.end == i || s.at(equals) != '=' {
		return
	}
	start, end := s.dotenvValue(s.pad(equals + 1))
	value := s.slice(start, end)
	if isPlaceholder(value) || isReference(value) && !LooksRandom(value) || starts(value, pemBegin) && isPublicArmour(value) {
		return
	}
	if label := s.label(f); Classify(label, value) != Plain {
		s.report(start, end, label)
	}
}

// dotenvValue reads a value, which may go on over lines if it is in quotes.
func (s *Scanner) dotenvValue(i int) (start, end int) {
	s.consider(i)
	if quote := s.at(i); isQuote(quote) {
		for end = i + 1; end < i+MaxFinding && s.at(end) != 0; end++ {
			if s.at(end) == quote {
				return i + 1, end
			}
			if s.at(end) == '\\' && quote == '"' {
				end++
			}
		}
		i++
	}
	value := s.slice(i, s.run(i, not(isBreak), MaxFinding))
	if s.at(i-1) != '=' && starts(value, "#") {
		return i, i
	}
	value, _, _ = bytes.Cut(value, []byte(" #"))
	return i, i + len(bytes.TrimRight(value, " \t"))
}

// keyLine hides every random token on a line, except in a certificate or a public key.
func (s *Scanner) keyLine(i int) {
	s.consider(i)
	end := s.run(i, not(isBreak), MaxFinding)
	line := s.slice(i, end)
	if starts(line, pemBegin) && isPublicArmour(line) {
		if body := s.armoured(i); body.closed {
			s.outcome.skipTo = body.end
		}
		return
	}
	for i < end {
		value := s.slice(i, i+span(s.slice(i, end), isAnyBase64))
		if name, _, _ := bytes.Cut(value, []byte("=")); len(name) < len(bytes.TrimRight(value, "=")) {
			value = name
		}
		wholeLine := len(value) == len(line) && len(value) >= 4 && (!isWordy(value) || value[len(value)-1] == '=')
		if (wholeLine && !starts(value, "-----") || len(value) >= 20 && isGenerated(value) && s.at(i+len(value)) != '=') && !isPublic(value) {
			s.report(s.wordStart(i, end), i+len(value), "SECRET_KEY")
		}
		i += len(value) + 1
	}
}
