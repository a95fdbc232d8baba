//go:build linux

package evidence_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"pentect/test/harness"
)

// The cap on time counts processor seconds, so that a busy machine makes no difference.
const capSeconds = 5

// capped runs a script in which every process, the broker too, has the caps.
func capped(s *harness.Sandbox, mebibytes int, script string) harness.Result {
	return s.Bash(fmt.Sprintf("ulimit -d %d -t %d; %s", mebibytes<<10, capSeconds, script))
}

func TestLimitsRefuseUnderACap(t *testing.T) {
	t.Parallel()
	const x = `x() { head -c $1 /dev/zero | tr '\0' x; }; `
	for name, limit := range map[string]struct {
		mebibytes          int
		within, past, says string
	}{
		"value":             {128, `x 262144 | pentect set V`, `pentect set V </dev/zero`, "256 KiB"},
		"value in a file":   {128, `{ printf V=; x 262144; } | pentect import -`, `{ printf V=; x 262145; } | pentect import -`, "256 KiB"},
		"variable":          {128, `x 131069 | pentect set V; pentect exec --env V -- true`, `pentect exec --env VV=V -- true`, "128 KiB"},
		"script":            {256, `pentect set V <<<value; { echo ': $PENTECT_V'; printf '#'; x 4194290; } >s; pentect exec -- bash s`, `truncate -s 8G s; pentect exec -- bash s`, "4 MiB"},
		"script on stdin":   {128, `pentect set V <<<value`, `yes ': $PENTECT_V' | pentect exec -- bash`, "4 MiB"},
		"dotenv file":       {192, `{ printf 'A=b\n#'; x 16777211; } >e; pentect import e`, `truncate -s 8G e; pentect import e`, "16 MiB"},
		"dotenv on stdin":   {128, `true`, `yes A=b | pentect import -`, "16 MiB"},
		"file for exec":     {128, `truncate -s 8G e`, `pentect exec --env-file e -- true`, "16 MiB"},
		"entries in a file": {512, `seq -f 'K%.0f=1' 1000000 >e`, `pentect import e`, "100000 entries"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, value := harness.New(t), harness.Token()
			capped(s, limit.mebibytes, x+"pentect set KEPT <<<"+value+" && { "+limit.within+"; }").OK(t)
			capped(s, limit.mebibytes, x+limit.past).Refused(t, limit.says)
			delivers(s, "KEPT", value)
		})
	}
}

func TestStreamsHaveNoLimit(t *testing.T) {
	t.Parallel()
	s := harness.New(t)
	const size = 144 << 20 // on one line, and more than any of the processes may hold
	harness.Equal(t, capped(s, 128, fmt.Sprintf("pentect set V <<<%s >/dev/null; pentect exec -- head -c %d /dev/zero | wc -c", harness.Token(), size)).OK(t), fmt.Sprintln(size))
	harness.Contains(t, capped(s, 128, fmt.Sprintf("dd if=/dev/zero of=/dev/null count=1 bs=%d", size)).Stderr, "memory exhausted")
}

func TestRequestLimitsRefuseUnderACap(t *testing.T) {
	t.Parallel()
	s, p := harness.New(t), newProvider(t)
	g := startGateway(s, p.URL)
	for resource, limit := range map[int]uint64{unix.RLIMIT_DATA: 512 << 20, unix.RLIMIT_CPU: capSeconds} {
		for _, pid := range []int{g.pid, s.BrokerPID()} {
			harness.Check(t, unix.Prlimit(pid, resource, &unix.Rlimit{Cur: limit, Max: limit}, nil))
		}
	}

	nested := func(depth int) string {
		return `{"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + `}`
	}
	g.post(nested(512), http.StatusOK)
	for _, depth := range []int{513, 4 << 20} {
		harness.Contains(t, g.post(nested(depth), http.StatusBadRequest), "512 levels")
	}

	never, unblock := io.Pipe()
	defer unblock.Close()
	announced := g.request(never)
	announced.ContentLength = 128<<20 + 1

	var member bytes.Buffer
	compressor := gzip.NewWriter(&member)
	_, _ = compressor.Write(bytes.Repeat([]byte(" "), 1<<20))
	harness.Check(t, compressor.Close())
	gibibyte := g.request(bytes.NewReader(bytes.Repeat(member.Bytes(), 1024)))
	gibibyte.Header.Set("Content-Encoding", "gzip")

	for _, request := range []*http.Request{announced, gibibyte} {
		request.Header.Set("Expect", "100-continue")
		r := send(request)
		harness.Equal(t, r.status, http.StatusRequestEntityTooLarge)
		harness.Contains(t, r.body, "128 MiB")
	}
	g.post(message("still there?"), http.StatusOK)
	harness.Equal(t, len(p.Requests()), 2)
}
