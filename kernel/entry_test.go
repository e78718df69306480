package kernel_test

import (
	"bytes"
	jsonv1 "encoding/json"
	"reflect"
	"testing"

	"github.com/go-json-experiment/json"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
)

func TestUnmarshalVerifies(t *testing.T) {
	draft := proposalDraft()
	draft.Title, draft.Base = "Retry <3 times", commitA
	want, _ := propose(t, draft)
	for name, unmarshal := range map[string]func([]byte, any) error{
		"v1": jsonv1.Unmarshal,
		"v2": func(data []byte, into any) error { return json.Unmarshal(data, into) },
	} {
		var got kernel.Entry
		for _, data := range [][]byte{must(jsonv1.Marshal(want)), must(json.Marshal(want))} {
			if err := unmarshal(data, &got); err != nil || !reflect.DeepEqual(&got, want) {
				t.Errorf("%s: read %+v, %v", name, got, err)
			}
		}
		tampered := bytes.Replace(must(want.Encode()), []byte("+3"), []byte("+9"), 1)
		for data, code := range map[string]string{string(tampered): kernel.DigestMismatch, "{}": kernel.UnknownKind, "null": kernel.NotObject} {
			got = *want
			if err := unmarshal([]byte(data), &got); !fault.Is(err, code) || !reflect.DeepEqual(got, kernel.Entry{}) {
				t.Errorf("%s: read %+v, %v; want %s", name, got, err, code)
			}
		}
		var nested struct{ Entries []*kernel.Entry }
		if err := unmarshal([]byte(`{"Entries": [`+string(tampered)+`]}`), &nested); !fault.Is(err, kernel.DigestMismatch) {
			t.Errorf("%s, inside another value: %v", name, err)
		}
	}
}

func TestTheZeroReportIsAnError(t *testing.T) {
	var r kernel.Report
	if r.OK() || !fault.Is(r.Err(), kernel.NotVerified) || r.Checks() != nil {
		t.Errorf("OK %v, Err %v, Checks %v", r.OK(), r.Err(), r.Checks())
	}
}
