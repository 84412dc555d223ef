//go:build go1.27 && goexperiment.jsonv2

package striped_test

import "encoding/json/v2"

func init() {
	unmarshallers["v2"] = func(data []byte, into any) error { return json.Unmarshal(data, into) }
}
