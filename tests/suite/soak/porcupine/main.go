// Reads a JSON array of operations on registers, and prints Porcupine's verdict: Ok, Illegal, or Unknown if time ran out.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

const patience = 5 * time.Minute

// An operation reads a key, writes it, or does both at once. Each key starts as the empty string.
type operation struct {
	Key      string
	Called   int64
	Returned int64
	Read     *string
	Wrote    *string
}

func step(state, input, _ any) (bool, any) {
	op := input.(operation)
	if op.Read != nil && *op.Read != state.(string) {
		return false, state
	}
	if op.Wrote != nil {
		return true, *op.Wrote
	}
	return true, state
}

func byKey(history []porcupine.Operation) [][]porcupine.Operation {
	keys := map[string][]porcupine.Operation{}
	for _, entry := range history {
		key := entry.Input.(operation).Key
		keys[key] = append(keys[key], entry)
	}
	return slices.Collect(maps.Values(keys))
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: porcupine HISTORY.json")
	}
	text, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	var operations []operation
	if err := json.Unmarshal(text, &operations); err != nil {
		log.Fatal(err)
	}
	var history []porcupine.Operation
	for _, op := range operations {
		history = append(history, porcupine.Operation{Input: op, Call: op.Called, Return: op.Returned})
	}
	registers := porcupine.Model{Partition: byKey, Init: func() any { return "" }, Step: step}
	fmt.Println(porcupine.CheckOperationsTimeout(registers, history, patience))
}
