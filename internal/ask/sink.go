package ask

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"pentect/bindings"
	"pentect/internal/dotenv"
	"pentect/internal/fault"
	"pentect/internal/textfile"
)

const lockTimeout = 20 * time.Second

var errTooLarge = errors.New("a value is larger than the limit of 256 KiB")

// effect is what saving does to one secret's present value.
type effect string

const (
	adds            effect = "adds"
	replacesInFile  effect = "replaces-file"
	replacesInStore effect = "replaces-session"
	keeps           effect = "keeps" // the file's value, in place of a generated one
)

// sink is a checked request and the places that its values go.
type sink struct {
	Spec
	options Options
	target  *target // nil for the broker alone
}

// survey is the sink as it stands at one moment.
type survey struct {
	old     content
	git     gitState
	effects []effect
}

type delivery struct {
	handles []bindings.Handle
	effects []effect
	keys    []string
}

// newSink refuses at once what could be foreseen to fail after the person has typed.
func newSink(spec Spec, o Options) (s sink, err error) {
	s.options = o
	if s.Spec, err = spec.checked(); err != nil {
		return s, err
	}
	if s.Sink.Kind != SinkBroker {
		if s.target, err = resolveTarget(o.Project, o.Dir, s.Sink.Path); err != nil {
			return s, err
		}
	}
	found, err := s.survey()
	clear(found.old.data)
	return s, err
}

func (s sink) names() []string {
	names := make([]string, len(s.Secrets))
	for i, secret := range s.Secrets {
		names[i] = secret.Name
	}
	return names
}

func (s sink) survey() (found survey, err error) {
	found.git = gitAbsent
	if s.target != nil {
		if found.old, err = s.target.read(); err != nil {
			return found, err
		}
		found.git = s.target.gitState()
	}
	_, filled, err := s.keys(found.old.data)
	if err != nil {
		return found, err
	}
	origins, err := s.options.Store.Origins(s.names())
	if err != nil {
		return found, err
	}
	found.effects = make([]effect, len(s.Secrets))
	for i, secret := range s.Secrets {
		switch generated := secret.Generate != nil; {
		case filled[secret.Name] && generated:
			found.effects[i] = keeps
		case filled[secret.Name]:
			found.effects[i] = replacesInFile
		case origins[i] == InMemory && generated:
			return found, fault.New("a generated value would replace the session's "+secret.Name+", which no file holds",
				"use that value, or drop it with: pentect forget "+secret.Name)
		case origins[i] != Unbound:
			found.effects[i] = replacesInStore
		default:
			found.effects[i] = adds
		}
	}
	return found, nil
}

// keys lists a dotenv file's keys, and says which names have a value in the file.
func (s sink) keys(data []byte) (keys []string, filled map[string]bool, err error) {
	filled = map[string]bool{}
	if s.Sink.Kind != SinkDotenv {
		filled[s.Secrets[0].Name] = len(data) > 0
		return nil, filled, nil
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, nil, err
	}
	defer clear(text)
	pairs, err := dotenv.Parse(text)
	defer dotenv.Wipe(pairs)
	if err != nil {
		return nil, nil, fault.WithHint(fmt.Errorf("%s is not a valid dotenv file: %w", s.target, err), "correct that line, or name another file")
	}
	for _, pair := range pairs {
		if !strayBase64(pair) {
			keys = append(keys, pair.Key)
		}
		filled[pair.Key] = len(pair.Value) > 0
	}
	return keys, filled, nil
}

// strayBase64 reports whether a pair is really a line of padded base64, whose "key" is a secret.
func strayBase64(pair dotenv.Pair) bool {
	size := len(pair.Key) + len("=") + len(pair.Value)
	return len(bytes.Trim(pair.Value, "=")) == 0 && size%4 == 0 && size >= 16 &&
		pair.Key != strings.ToUpper(pair.Key) && pair.Key != strings.ToLower(pair.Key)
}

// deliver stores the answer everywhere or nowhere.
func (s sink) deliver(a answer) (delivery, error) {
	if err := s.checkValues(a.Values); err != nil {
		return delivery{}, err
	}
	if s.target != nil {
		unlock, err := s.lock()
		if err != nil {
			return delivery{}, err
		}
		defer unlock()
	}
	found, err := s.survey()
	defer clear(found.old.data)
	switch {
	case err != nil:
		return delivery{}, err
	case found.git.needsOverride() && !a.AllowTracked:
		return delivery{}, fault.New("git may commit "+s.target.String(), "tick the box to write it all the same")
	case !slices.Equal(found.effects, a.Effects):
		return delivery{}, fault.New("what would be replaced has changed since the page was loaded", "look it over and save again")
	}

	var values []dotenv.Pair
	for i, secret := range s.Secrets {
		if secret.Generate == nil {
			values = append(values, dotenv.Pair{Key: secret.Name, Value: a.Values[secret.Name]})
		} else if found.effects[i] != keeps {
			generated := secret.Generate.value()
			defer clear(generated)
			values = append(values, dotenv.Pair{Key: secret.Name, Value: generated})
		}
	}
	d := delivery{effects: found.effects}
	if s.target == nil {
		d.handles, err = s.options.Store.Put(values)
	} else {
		d.handles, d.keys, err = s.writeAndStore(found.old, values)
	}
	return d, err
}

func (s sink) checkValues(values map[string][]byte) error {
	typed := 0
	for _, secret := range s.Secrets {
		if secret.Generate != nil {
			continue
		}
		typed++
		if len(values[secret.Name]) == 0 {
			return errors.New(secret.Name + " is empty")
		}
		if len(values[secret.Name]) > maxValue {
			return errTooLarge
		}
	}
	if len(values) != typed {
		return errors.New("the answer has a value that was not asked for")
	}
	return nil
}

func (s sink) lock() (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	lock := flock.New(s.options.LockFile)
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, fmt.Errorf("cannot lock %s for writing: %w", s.target, err)
	}
	return func() { _ = lock.Close() }, nil
}

// writeAndStore writes the file first because that can be undone, and rebinding a name cannot.
func (s sink) writeAndStore(old content, values []dotenv.Pair) (handles []bindings.Handle, keys []string, err error) {
	data, err := s.render(old.data, values)
	if err != nil {
		return nil, nil, err
	}
	defer clear(data)
	if keys, _, err = s.keys(data); err != nil {
		return nil, nil, err
	}
	if len(values) > 0 {
		if err := s.target.write(content{exists: true, mode: 0o600, data: data}); err != nil {
			return nil, nil, fault.WithHint(fmt.Errorf("cannot write %s: %w", s.target, err), "the file is as it was: fix the cause and save again")
		}
	}
	if s.Sink.Kind == SinkDotenv {
		handles, err = s.options.Store.Import(s.target.fullPath(), s.names())
	} else {
		handles, err = s.options.Store.Put([]dotenv.Pair{{Key: s.Secrets[0].Name, Value: data}})
	}
	if err != nil && len(values) > 0 {
		err = errors.Join(err, s.target.write(old))
	}
	return handles, keys, err
}

func (s sink) render(old []byte, values []dotenv.Pair) ([]byte, error) {
	switch {
	case s.Sink.Kind == SinkDotenv:
		return dotenv.Update(old, values)
	case len(values) == 0:
		return slices.Clone(old), nil
	}
	return slices.Clone(values[0].Value), nil
}
