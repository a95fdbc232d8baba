package bindings

import (
	"slices"
	"strings"
	"testing"
)

const body = "API_TOKEN_85268c441f88c284"

func TestLabel(t *testing.T) {
	for field, want := range map[string]string{
		"apiKey": "API_KEY", "APIKey": "API_KEY", "x-api-key": "X_API_KEY", "db.password": "DB_PASSWORD",
		"_authToken": "AUTH_TOKEN", "A__B": "A__B", "a__b": "A__B", "s3Key": "S3_KEY", "2fa": "SECRET_2FA",
		"": "SECRET", "пароль": "SECRET", "Api_Token": "API_TOKEN", "k8s_token": "K8S_TOKEN",
		strings.Repeat("a", 500): strings.Repeat("A", MaxLabelLen),
	} {
		if got := Label(field); got != want {
			t.Errorf("Label(%q) = %q, want %q", field, got, want)
		}
	}
}

func TestIDIsTruncatedHMAC(t *testing.T) {
	// RFC 4231, test case 2.
	if got := NewID([]byte("Jefe"), []byte("what do ya want for nothing?")).String(); got != "5bdcc146bf60754e" {
		t.Errorf("ID = %s", got)
	}
}

func TestParseRef(t *testing.T) {
	handle := "<<" + body + ">>"
	for text, want := range map[string]string{
		handle: handle, "$PENTECT_" + body: handle, "PENTECT_" + body: handle, body: handle,
		"${PENTECT_API_TOKEN}": "API_TOKEN", "$env:PENTECT_API_TOKEN": "API_TOKEN", "api_token": "API_TOKEN",
		"SESSION": "SESSION",
	} {
		if ref, err := ParseRef(text); err != nil || ref.String() != want {
			t.Errorf("ParseRef(%q) = %v, %v, want %s", text, ref, err, want)
		}
	}
	for _, text := range []string{"", "$HOME", "$PENTECT_HOME", "PENTECT_SESSION", "a b", "<<X>>", handle + "x", "--"} {
		if ref, err := ParseRef(text); err == nil {
			t.Errorf("ParseRef(%q) = %v, want an error", text, ref)
		}
	}
}

func TestFindHandlesSkipsLookAlikes(t *testing.T) {
	text := "<<<" + body + ">>> <<a_85268c441f88c284>> <<A_85268C441F88C284>> <<A_85268c441f88c28>> <<" + body + ">"
	matches := slices.Collect(FindHandles([]byte(text)))
	if len(matches) != 1 || text[matches[0].Start:matches[0].End] != "<<"+body+">>" {
		t.Errorf("matches = %v", matches)
	}
}

func TestCouldStartHandleRejectsOrdinaryText(t *testing.T) {
	for _, text := range []string{"", "<a", "<< ", "<<eof", "<<EOF>", "<<A_12g", "<<" + body + "0", "<<" + body + ">>"} {
		if CouldStartHandle([]byte(text)) {
			t.Errorf("CouldStartHandle(%q) = true", text)
		}
	}
}

func FuzzHandles(f *testing.F) {
	f.Add("a <<" + body + ">> b")
	f.Add("<<A_0000000000000000_0000000000000000>>")
	f.Fuzz(func(t *testing.T, text string) {
		if label := Label(text); !IsLabel(label) {
			t.Fatalf("Label gave %q", label)
		}
		for match := range FindHandles([]byte(text)) {
			written := text[match.Start:match.End]
			if ref, err := ParseRef("$" + match.Handle.Binding()); err != nil || ref != match.Handle.Referent() || match.Handle.String() != written {
				t.Fatalf("the binding of %s gave %v, %v", written, ref, err)
			}
			for end := 1; end < len(written); end++ {
				if !CouldStartHandle([]byte(written[:end])) {
					t.Fatalf("CouldStartHandle(%q) = false", written[:end])
				}
			}
		}
	})
}
