package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Duration is a length of time in settings, written as 90s, 5m, 1h30m or 2d.
type Duration struct{ time.Duration }

func (d *Duration) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	duration, err := parseDuration(strings.Trim(string(data), `"`))
	if err != nil || duration < 0 {
		// To this type of error, the decoder adds the key.
		return &json.UnmarshalTypeError{Value: string(data), Type: reflect.TypeFor[Duration]()}
	}
	d.Duration = duration
	return nil
}

// The standard parser knows neither days nor spaces, which the other languages take.
func parseDuration(text string) (time.Duration, error) {
	text = strings.ReplaceAll(text, " ", "")
	count, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		return time.ParseDuration(text)
	}
	days, err := strconv.ParseUint(count, 10, 32)
	if err != nil {
		return 0, err
	}
	return time.ParseDuration(fmt.Sprintf("%dh%s", days*24, rest))
}

// Configure reads settings into a policy and validates them, as the operator does.
func Configure(policy any, settings []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(settings))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(policy); err != nil {
		return explainSettings(err)
	}
	if validator, ok := policy.(interface{ Validate() error }); ok {
		return validator.Validate()
	}
	return nil
}

func explainSettings(err error) error {
	if key, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		return fmt.Errorf("%s: unknown setting", strings.Trim(key, `"`))
	}
	wrongType, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	expected := wrongType.Type.String()
	if wrongType.Type == reflect.TypeFor[Duration]() {
		expected = "a duration such as 90s, 5m or 1h30m"
	}
	// The decoder's path also has the names of embedded structs, which users never write.
	path := strings.Split(wrongType.Field, ".")
	key := path[len(path)-1]
	parents := slices.DeleteFunc(path[:len(path)-1], func(name string) bool { return unicode.IsUpper(rune(name[0])) })
	return fmt.Errorf("%s: expected %s, found %s", strings.Join(append(parents, key), "."), expected, wrongType.Value)
}
