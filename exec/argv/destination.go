package argv

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"pentect/bindings"
	"pentect/broker"
	"pentect/broker/pins"
	"pentect/internal/activity"
	"pentect/internal/envvar"
	"pentect/internal/fault"
	"pentect/internal/git"
)

// Under a launcher, a vendor's key goes only to that vendor, also without a pin. That holds as far as the table can read
// a command's destinations.

// Misdirection is a vendor's key in a command that goes elsewhere.
type Misdirection struct {
	Label, Vendor string
	// Host is empty if the URL names no one host.
	Host string
	// Detour is the option that sends the request elsewhere than its URL says, if that is the fault.
	Detour string
}

func (m *Misdirection) Error() string {
	if m.Detour != "" {
		return fmt.Sprintf("%s is a key for %s, and %s would send the request to another host", m.Label, m.Vendor, m.Detour)
	}
	if m.Host == "" {
		return fmt.Sprintf("%s is a key for %s, and the command's URL names none of its hosts", m.Label, m.Vendor)
	}
	return fmt.Sprintf("%s is a key for %s, and %s is not one of its hosts", m.Label, m.Vendor, m.Host)
}

// Unwrap gives the hint to fault.Hint.
func (m *Misdirection) Unwrap() error {
	if m.Detour != "" {
		return fault.New(m.Error(), "leave out "+m.Detour+"; if the network needs a proxy, the user can start the agent with HTTPS_PROXY set")
	}
	if m.Host == "" {
		return fault.New(m.Error(), "write the host out in the URL")
	}
	return fault.New(m.Error(), "if it belongs there, the user can run: pentect pin "+m.Label+" "+m.Host)
}

// LogMisdirection notes err in the activity log if it is a Misdirection, and reports whether it is.
func LogMisdirection(client *broker.Client, err error) bool {
	m, ok := errors.AsType[*Misdirection](err)
	if ok {
		event := activity.Event{Kind: activity.Refused, Label: m.Label, Host: m.Host, Reason: "a vendor's key would go to another host"}
		_ = client.Record([]activity.Event{event}) // the user is being told of the refusal itself
	}
	return ok
}

// ChecksDestination reports whether CheckDestination can refuse a command.
func ChecksDestination(words []string) bool {
	return os.Getenv(envvar.Launcher) != "" && len(words) > 0 && finalCall(parsePlain(words)).urls != nil
}

// CheckDestination is for a value that a command gets outside its arguments, as on stdin.
func CheckDestination(words []string, label string, entry broker.Entry) error {
	if entry.Pin != nil || entry.Vendor == "" || !ChecksDestination(words) {
		return nil
	}
	return misdirection(destinations(parsePlain(words)), label, pins.VendorNamed(entry.Vendor), nil)
}

// CheckUploads is for the keys in files that curl or wget is told to send, as in curl -d @.env.
func CheckUploads(words []string) error {
	if !ChecksDestination(words) {
		return nil
	}
	call := finalCall(parsePlain(words))
	for _, w := range call.words {
		path := uploadOf(w)
		for _, vendor := range vendorsIn(startOfFile(path)) {
			if misdirection(call.urls(call), path, vendor, nil) != nil {
				return fault.New(fmt.Sprintf("%q has a key for %s, and the command would send it to a host that is not theirs", path, vendor.Name),
					"send a copy without the key")
			}
		}
	}
	return nil
}

// uploadOf returns the file that an option sends, or "".
func uploadOf(w word) string {
	switch {
	case w.is("-T --upload-file --post-file --body-file"):
		return w.value
	case w.is("-d --data --data-ascii --data-binary --data-urlencode --json -F --form"):
		_, path, _ := strings.Cut(strings.Replace(w.value, "=<", "=@", 1), "@")
		path, _, _ = strings.Cut(path, ";") // -F's type
		return path
	}
	return ""
}

// startOfFile leaves a pipe alone, whose bytes are the command's.
func startOfFile(path string) string {
	const limit = 256 << 10
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, limit)) // the command would fail too
	return string(text)
}

// checkDestinations is for the keys in a command's real arguments.
func checkDestinations(client *broker.Client, args []Arg) error {
	if os.Getenv(envvar.Launcher) == "" || labelOf(args) == "" {
		return nil
	}
	urls := sync.OnceValue(func() []string { return destinations(parseCall(args)) })
	for _, arg := range args {
		if arg.Label == "" {
			continue
		}
		for _, vendor := range vendorsIn(arg.Text) {
			if misdirection(urls(), arg.Label, vendor, nil) == nil {
				continue
			}
			name, pin := nameAndPin(client, arg.Label, vendor)
			if err := misdirection(urls(), name, vendor, pin); err != nil {
				return err
			}
		}
	}
	return nil
}

// nameAndPin returns what `pentect pin` calls a vendor's key. It has a pin only if the command has read it from a file.
func nameAndPin(client *broker.Client, label string, vendor *pins.Vendor) (name string, pin *bindings.Pin) {
	entries, _ := client.List() // without it the label will do
	for _, entry := range entries {
		if entry.Vendor == vendor.Name && !entry.Elsewhere && (entry.Name == label || entry.Handle.Label == label) {
			return entry.Ref().Bare(), entry.Pin
		}
	}
	return label, nil
}

func misdirection(urls []string, label string, vendor *pins.Vendor, pin *bindings.Pin) error {
	if vendor == nil {
		return nil
	}
	for _, url := range urls {
		host, err := hostOf(url)
		switch {
		case oneOf(url, curlDetours):
			return &Misdirection{Label: label, Vendor: vendor.Name, Detour: url}
		case errors.Is(err, errNotYetKnown):
		case err != nil:
			return &Misdirection{Label: label, Vendor: vendor.Name}
		case !host.In(vendor.Pin().Hosts) && (pin == nil || !host.In(pin.Hosts)):
			return &Misdirection{Label: label, Vendor: vendor.Name, Host: host.String()}
		}
	}
	return nil
}

var errNotYetKnown = errors.New("the host is not known before run time")

// hostOf reads a URL as curl and wget do, for which one without a scheme is http.
func hostOf(url string) (bindings.Host, error) {
	scheme, rest, found := strings.Cut(url, "://")
	if !found || strings.ContainsAny(scheme, "/?#") {
		scheme, rest = "http", url
	}
	authority := rest[:strings.IndexAny(rest+"/", "/?#")]
	authority = authority[strings.LastIndexByte(authority, '@')+1:]
	if !isKnown(scheme + authority) {
		return bindings.Host{}, errNotYetKnown
	}
	if len(vendorsIn(authority)) > 0 || strings.Contains(authority, "*") {
		return bindings.Host{}, bindings.ErrNotHost // which keeps a key out of the message and the log
	}
	if _, port := splitPort(authority); port == "" && !strings.EqualFold(scheme, "https") {
		authority += ":80"
	}
	return bindings.ParseHost(authority)
}

// vendorsIn returns those whose keys text has, as they are or in base64.
func vendorsIn(text string) []*pins.Vendor {
	found := pins.VendorsIn([]byte(text))
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return r != '+' && r != '/' && pins.EndsKey(r) }) {
		decoded, _ := base64.RawStdEncoding.DecodeString(word) // as far as it goes
		found = append(found, pins.VendorsIn(decoded)...)
		clear(decoded)
	}
	return found
}

// destinations returns the URLs of the program that a command runs in the end.
func destinations(c *call) []string {
	c = finalCall(c)
	if c.urls == nil {
		return nil
	}
	return c.urls(c)
}

func finalCall(c *call) *call {
	for len(c.inner) > 0 {
		c = c.innerCall()
	}
	return c
}

// operandURLs takes in a URL after an unfamiliar option, which may be a flag.
func operandURLs(c *call) (urls []string) {
	for _, w := range c.words {
		isUnfamiliar := strings.HasPrefix(w.name, "--") && !w.is(c.takes) && len(w.args) == 2
		if w.isOperand() || w.is("--url") || isUnfamiliar && matches(`(?i)^https?://`, w.value) {
			urls = append(urls, w.value)
		}
	}
	return urls
}

// curlDetours make curl connect to something other than its URL's host.
const curlDetours = `-x --proxy --proxy1.0 --preproxy --socks4 --socks4a --socks5 --socks5-hostname
	--connect-to --resolve --unix-socket --abstract-unix-socket`

// curlURLs ends with the names of the command's curlDetours. One with an empty value, as in -x "", turns a detour off.
func curlURLs(c *call) []string {
	var detours []string
	for _, w := range c.words {
		if w.is(curlDetours) && w.value != "" {
			detours = append(detours, w.name)
		}
	}
	return append(operandURLs(c), detours...)
}

// gitURLs are those on the command line, or else those of the remotes that the command may use.
func gitURLs(c *call) []string {
	isOther := func(url string) bool { return !matches(`(?i)^https?://`, url) }
	urls := slices.DeleteFunc(operandURLs(c), isOther)
	at := firstOperand(c.words)
	if len(urls) == 0 && at >= 0 && oneOf(c.words[at].value, "fetch pull push ls-remote remote submodule lfs") {
		urls = slices.DeleteFunc(remoteURLs(c.words[:at], c.words[at+1:]), isOther)
	}
	return urls
}

// remoteURLs returns those of the remotes that operands name, or else of all. options are git's own.
func remoteURLs(options, operands []word) []string {
	var args, named, all []string
	for _, w := range options {
		if w.is("-C -c --git-dir") && !w.isSecret() {
			args = append(args, w.name, w.value)
		}
	}
	list, _ := git.Output(git.CommandHere(context.Background(), append(args, "remote", "-v")...)) // the command would fail too
	for line := range strings.Lines(list) {
		name, rest, _ := strings.Cut(line, "\t")
		url, _, _ := strings.Cut(rest, " ")
		all = append(all, url)
		if slices.ContainsFunc(operands, func(w word) bool { return w.value == name }) {
			named = append(named, url)
		}
	}
	if named != nil {
		return named
	}
	return all
}
