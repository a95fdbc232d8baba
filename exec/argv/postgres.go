package argv

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const (
	postgresFlags = `attribute-inserts binary-upgrade blobs clean column-inserts create csv data-only disable-dollar-quoting
		disable-triggers echo-all echo-errors echo-hidden echo-queries enable-row-security exit-on-error expanded field-separator-zero
		globals-only html if-exists inserts large-objects list load-via-partition-root on-conflict-do-nothing password quiet
		quote-all-identifiers record-separator-zero roles-only schema-only serializable-deferrable single-line single-step
		analyze all echo force full initialize interactive progress
		single-transaction strict-names tablespaces-only tuples-only use-set-session-authorization verbose`
	// postgresTimers have no variable. They are numbers and no secret, so they can stay in the argument.
	postgresTimers = "keepalives keepalives_count keepalives_idle keepalives_interval tcp_user_timeout"
)

// postgresVariable returns the variable that stands for one of libpq's keywords, or "".
func postgresVariable(keyword string) string {
	switch keyword {
	case "dbname":
		return "PGDATABASE"
	case "application_name":
		return "PGAPPNAME"
	case "connect_timeout":
		return "PGCONNECT_TIMEOUT"
	}
	if oneOf(keyword, `host hostaddr port user password passfile options require_auth channel_binding client_encoding sslmode
		sslnegotiation sslcert sslkey sslrootcert sslcrl sslsni ssl_min_protocol_version ssl_max_protocol_version gssencmode
		krbsrvname gsslib requirepeer sslcertmode sslcompression sslcrldir target_session_attrs load_balance_hosts`) {
		return "PG" + strings.ToUpper(strings.ReplaceAll(keyword, "_", ""))
	}
	return ""
}

// planPostgres moves a whole connection string into libpq's variables, since any part of it may be the value.
func planPostgres(c *command, call *call) error {
	words := call.words
	at := slices.IndexFunc(words, func(w word) bool { return w.is("-d --dbname --maintenance-db") })
	if at < 0 && oneOf(call.name, "psql pg_dump pgbench vacuumdb reindexdb clusterdb") {
		at = firstOperand(words)
	}
	settings := map[string]string{}
	if at >= 0 && words[at].isSecret() {
		var ok bool
		settings, ok = parseConnection(words[at].value)
		if !ok {
			return c.refuse(words[at].label, "libpq would not read this connection string, or an '@' in it must be written %40")
		}
	}
	return movePostgres(c, words, at, settings)
}

// movePostgres appends words, of which the one at database has the given settings if it holds a value.
func movePostgres(c *command, words []word, database int, settings map[string]string) error {
	var label string
	for i, w := range words {
		keyword := postgresKeyword(w)
		_, overridden := settings[keyword]
		switch {
		case i == database && w.isSecret():
			label = w.label
			c.keepFlags(w)
			c.add(databaseOption(c.call.name, w) + "postgresql://" + takeTimers(settings)) // all else from the environment
			c.use(viaEnv, setsVariables)
		case overridden: // a connection string beats an option, but a variable would not
			c.keepFlags(w)
		case keyword != "" && w.isSecret():
			label = w.label
			c.keepFlags(w)
			c.moveToEnv(postgresVariable(keyword), w.value)
		case c.call.name == "psql" && w.is("-c --command") && w.isSecret():
			if copiesFromStdin(w.value) {
				return c.refuse(w.label, "COPY FROM STDIN cannot share a -c with a secret; put the secret in a -c of its own, before it")
			}
			c.keepFlags(w)
			c.addFile("--file=", psqlScript(w.value))
		default:
			if err := c.move(w); err != nil {
				return err
			}
		}
	}
	for _, keyword := range slices.Sorted(maps.Keys(settings)) {
		variable := postgresVariable(keyword)
		if variable == "" {
			return c.refuse(label, "the connection string has a setting that libpq cannot take from a variable")
		}
		c.moveToEnv(variable, settings[keyword])
	}
	if label != "" && !c.early && c.getenv("PGSERVICE") != "" {
		return c.refuse(label, "PGSERVICE is set, and its settings would beat those in this command")
	}
	return nil
}

// databaseOption returns what goes before the connection string that takes the place of w.
func databaseOption(program string, w word) string {
	switch {
	case w.is("--maintenance-db"):
		return "--maintenance-db="
	case program == "pgbench" && w.isOperand(): // it had no --dbname before version 17
		return ""
	}
	return "--dbname="
}

// takeTimers removes the timers from settings, and returns them as a URL's query.
func takeTimers(settings map[string]string) string {
	query := url.Values{}
	for keyword := range strings.FieldsSeq(postgresTimers) {
		if _, err := strconv.ParseUint(settings[keyword], 10, 20); err == nil {
			query.Set(keyword, settings[keyword])
			delete(settings, keyword)
		}
	}
	return (&url.URL{RawQuery: query.Encode()}).String()
}

func postgresKeyword(w word) string {
	switch {
	case w.is("-h --host"):
		return "host"
	case w.is("-p --port"):
		return "port"
	case w.is("-U --username"):
		return "user"
	}
	return ""
}

// parseConnection reads a URL, a string of keyword=value pairs, or a database's name.
func parseConnection(text string) (settings map[string]string, ok bool) {
	switch {
	case !isKnown(text):
		return map[string]string{}, true
	case strings.HasPrefix(text, "postgres://") || strings.HasPrefix(text, "postgresql://"):
		return parseConnectionURL(text)
	case strings.Contains(text, "="):
		return parseKeywords(text)
	}
	return map[string]string{"dbname": text}, !strings.Contains(text, "://")
}

func parseConnectionURL(text string) (settings map[string]string, ok bool) {
	a, ok := parseAddress(text)
	location, query, _ := strings.Cut(a.rest, "?")
	servers, database, _ := strings.Cut(location, "/")
	var hosts, ports []string
	for server := range strings.SplitSeq(servers, ",") {
		host, port := splitPort(server)
		hosts, ports = append(hosts, unescape(strings.Trim(host, "[]"))), append(ports, port)
	}
	settings = map[string]string{"user": a.user, "password": a.password, "dbname": unescape(database),
		"host": strings.Join(hosts, ","), "port": strings.Join(ports, ",")}
	maps.DeleteFunc(settings, func(_, value string) bool { return value == "" })
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		keyword, value, _ := strings.Cut(pair, "=")
		if keyword == "ssl" && value == "true" {
			keyword, value = "sslmode", "require"
		}
		settings[unescape(keyword)] = unescape(value)
	}
	return settings, ok
}

func parseKeywords(text string) (settings map[string]string, ok bool) {
	const blanks = " \t\r\n"
	settings = map[string]string{}
	for text = strings.TrimLeft(text, blanks); text != ""; text = strings.TrimLeft(text, blanks) {
		var keyword string
		if keyword, text, ok = strings.Cut(text, "="); !ok {
			return nil, false
		}
		text = strings.TrimLeft(text, blanks)
		enders, quoted := blanks, strings.HasPrefix(text, "'")
		if quoted {
			enders, text = "'", text[1:]
		}
		var value []byte
		for ; text != "" && !strings.Contains(enders, text[:1]); text = text[1:] {
			if text[0] == '\\' && len(text) > 1 {
				text = text[1:]
			}
			value = append(value, text[0])
		}
		if quoted && text == "" {
			return nil, false
		}
		settings[strings.TrimRight(keyword, blanks)], text = string(value), text[min(1, len(text)):]
	}
	return settings, true
}
