// Calls a Celery task and dispatches a Laravel job, through the C library.
//
//	go run . -broker redis://localhost -backend redis://localhost -redis redis://localhost -prefix shop-database-
package main

// #cgo pkg-config: crossqueue
// #include <crossqueue.h>
// #include <stdlib.h>
import "C"

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"unsafe"
)

type object = map[string]any

// call hands a description to the library as JSON, and turns a failure into a Go error.
func call(description object, function func(C.crossqueue_input, **C.crossqueue_error) C.crossqueue_code) error {
	encoded, err := json.Marshal(description)
	if err != nil {
		return err
	}
	text := C.CString(string(encoded))
	defer C.free(unsafe.Pointer(text))
	var details *C.crossqueue_error
	if function(C.crossqueue_input_json(text), &details) != C.CROSSQUEUE_OK {
		defer C.crossqueue_error_free(details)
		return errors.New(C.GoString(C.crossqueue_error_text(details)))
	}
	return nil
}

// take frees a buffer and returns what it held.
func take(buffer *C.crossqueue_buffer) []byte {
	defer C.crossqueue_buffer_free(buffer)
	return C.GoBytes(unsafe.Pointer(buffer.data), C.int(buffer.size))
}

// runTask sends a task, waits for it, and decodes its return value into answer.
func runTask(options, task object, answer any) error {
	var celery *C.crossqueue_celery
	err := call(options, func(input C.crossqueue_input, details **C.crossqueue_error) C.crossqueue_code {
		return C.crossqueue_celery_new(input, &celery, details)
	})
	if err != nil {
		return err
	}
	defer C.crossqueue_celery_free(celery)

	var value *C.crossqueue_value
	err = call(task, func(input C.crossqueue_input, details **C.crossqueue_error) C.crossqueue_code {
		var result *C.crossqueue_result
		if code := C.crossqueue_celery_send(celery, input, &result, details); code != C.CROSSQUEUE_OK {
			return code
		}
		defer C.crossqueue_result_free(result)
		return C.crossqueue_result_wait(result, 60, &value, details)
	})
	if err != nil {
		return err
	}
	defer C.crossqueue_value_free(value)

	var text C.crossqueue_buffer
	C.crossqueue_value_json(value, &text)
	return json.Unmarshal(take(&text), answer)
}

// dispatch sends a job and returns its uuid.
func dispatch(options, job object) (string, error) {
	var laravel *C.crossqueue_laravel
	err := call(options, func(input C.crossqueue_input, details **C.crossqueue_error) C.crossqueue_code {
		return C.crossqueue_laravel_new(input, &laravel, details)
	})
	if err != nil {
		return "", err
	}
	defer C.crossqueue_laravel_free(laravel)

	var id C.crossqueue_buffer
	err = call(job, func(input C.crossqueue_input, details **C.crossqueue_error) C.crossqueue_code {
		return C.crossqueue_laravel_dispatch(laravel, input, &id, details)
	})
	return string(take(&id)), err
}

func main() {
	broker := flag.String("broker", "", "Celery's broker")
	backend := flag.String("backend", "", "Celery's result backend")
	queue := flag.String("queue", "celery", "the queue that Celery's workers read")
	redis := flag.String("redis", "", "Laravel's Redis")
	prefix := flag.String("prefix", "", "the Laravel app's key prefix")
	flag.Parse()

	var sum int
	task := object{"task": "tasks.add", "args": []int{2, 3}, "options": object{"queue": *queue}}
	if err := runTask(object{"broker": *broker, "backend": *backend}, task, &sum); err != nil {
		log.Fatal(err)
	}
	fmt.Println("2 + 3 =", sum)

	job := object{"class": `App\Jobs\SendInvoice`, "properties": object{"orderId": 42}}
	id, err := dispatch(object{"broker": *redis, "prefix": *prefix}, job)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("dispatched", id)
}
