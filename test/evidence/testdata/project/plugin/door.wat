;; The source of door.wasm, which reports all the text that it is given.
(module
  (import "pentect" "report" (func $report (param i32 i32 i32)))
  (memory (export "memory") 2)
  (func (export "buffer") (param i32) (result i32) i32.const 0)
  (func (export "scan") (param i32 i32) (call $report (i32.const 0) (local.get 1) (i32.const 0))))
