// A stand-in for the warehouse and the bank, which can list what it did for an order.
package main

import (
	"encoding/json"
	"log"
	"net/http"
	"os"
	"sync"
)

type row struct {
	Kind string `json:"kind"`
	Type string `json:"type"`
}

type shop struct {
	sync.Mutex
	ledger map[string][]row
}

func (s *shop) change(w http.ResponseWriter, r *http.Request) {
	s.Lock()
	defer s.Unlock()
	kind, order := r.PathValue("kind"), r.PathValue("order")
	last := ""
	for _, row := range s.ledger[order] {
		if row.Kind == kind {
			last = row.Type
		}
	}
	add := func(what string) { s.ledger[order] = append(s.ledger[order], row{kind, what}) }

	switch undo := r.Method == http.MethodDelete; {
	case undo && last == "":
		add("nothing-to-undo")
	case undo && last == "done":
		add("undone")
	case !undo && last == "":
		add("done")
	case !undo && last != "done":
		// A request can arrive after its own undo.
		http.Error(w, "already undone", http.StatusGone)
		return
	}
	_, _ = w.Write([]byte("ok"))
}

func (s *shop) list(w http.ResponseWriter, r *http.Request) {
	s.Lock()
	defer s.Unlock()
	_ = json.NewEncoder(w).Encode(append([]row{}, s.ledger[r.PathValue("order")]...))
}

func main() {
	s := &shop{ledger: map[string][]row{}}
	http.HandleFunc("PUT /{kind}/{order}", s.change)
	http.HandleFunc("DELETE /{kind}/{order}", s.change)
	http.HandleFunc("GET /ledger/{order}", s.list)
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
