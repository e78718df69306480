package schemas_test

import (
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/pelletier/go-toml/v2"

	"ledger-mcp/kernel/policy"
	"ledger-mcp/schemas"
)

func TestThePolicySchemaHasTheParsersKeys(t *testing.T) {
	root := schemas.Format("policy").Shape()
	for parsed, shape := range map[reflect.Type]*schemas.Shape{
		reflect.TypeFor[policy.Policy](): root,
		reflect.TypeFor[policy.Check]():  root.Properties["check"].Items,
		reflect.TypeFor[policy.Rule]():   root.Properties["rule"].Items,
	} {
		var keys []string
		for field := range parsed.Fields() {
			if key := field.Tag.Get("toml"); field.IsExported() && key != "-" {
				keys = append(keys, key)
			}
		}
		slices.Sort(keys)
		if described := slices.Sorted(maps.Keys(shape.Properties)); !slices.Equal(keys, described) {
			t.Errorf("%v has %v, and the schema %v", parsed, keys, described)
		}
	}
}

func TestThePolicySchemaAgreesWithTheParser(t *testing.T) {
	const check, rule = "[[check]]\nname = 't'\nrun = ['x']\n", "[[rule]]\npaths = ['a/**']\n"
	for text, valid := range map[string]bool{
		"": true,
		"target = 'main'\nmirror = 'origin'\napprovals = 0\nexempt = ['dana']":  true,
		check + "setup = ['y']\nenv = ['CI']\ncache = ['n']\ntimeout = '1m30s'": true,
		rule + "approvals = 2\nreviewers = ['bob/*']\nsignoff = true":           true,

		"aprovals = 1": false, "approvals = -1": false, "approvals = '1'": false, "target = '-x'": false, "mirror = 1": false, "exempt = 'dana'": false,
		"[[check]]\nname = 't'": false, "[[check]]\nrun = ['x']": false, "[[check]]\nname = ' '\nrun = ['x']": false, "[[check]]\nname = 't'\nrun = []": false,
		check + "env = ['A=1']": false, check + "timeout = 'soon'": false, check + "setup = 'y'": false, check + "shell = true": false, check + "cache = ['']": false,
		"[[rule]]\nsignoff = true": false, "[[rule]]\npaths = []": false, rule + "approvals = -1": false, rule + "signoff = 1": false, rule + "path = 'a'": false,
	} {
		document := map[string]any{}
		if err := toml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		data, err := json.Marshal(document)
		if err != nil {
			t.Fatal(err)
		}
		_, err = policy.Parse([]byte(text), nil, time.Now())
		if violations := schemas.Format("policy").Validate(data); (err == nil) != valid || (len(violations) == 0) != valid {
			t.Errorf("%q: the parser says %v, and the schema %v", text, err, violations)
		}
	}
}
