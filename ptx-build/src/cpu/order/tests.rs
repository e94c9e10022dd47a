//! The search, on statements as GCC writes them. `tests/fixtures/order.cu` has whole kernels.

use super::doubtful_calls;

/// The calls that are reported in a kernel with these statements.
fn reported(statements: &str) -> Vec<String> {
    let dump = format!(
        "
;; Function next (_Z4nextRi, funcdef_no=1, decl_uid=10, cgraph_uid=1, symbol_order=1)

intD.9 nextD.10 (intD.9 & sD.11)
{{
  [k.cu:1:5] _1 = [k.cu:1:5] *sD.11;
  [k.cu:1:5] [k.cu:1:5] *sD.11 = _1;
  [k.cu:1:5] return _1;
}}

;; Function k (k, funcdef_no=2, decl_uid=20, cgraph_uid=2, symbol_order=2)

void k ()
{{
  intD.9 aD.21;
  intD.9 bD.22;

  [k.cu:2:1] _1 = _Z4nextRiD.10 ([k.cu:2:1] &aD.21);
  {statements}
}}
"
    );
    Vec::from_iter(doubtful_calls(&dump).unwrap())
}

#[test]
fn only_a_reversed_pair_that_shares_a_variable_is_reported() {
    let call = |variable: &str, arguments: &str| {
        reported(&format!(
            "_2 = _Z4nextRiD.10 (&{variable});\n[my dir/k.cu:3:7 discrim 1] fD.30 ({arguments});"
        ))
    };
    assert_eq!(call("aD.21", "_2, _1"), ["my dir/k.cu(3)"]);
    assert!(call("aD.21", "_1, _2").is_empty());
    assert!(call("bD.22", "_2, _1").is_empty());
}

#[test]
fn a_text_without_functions_is_no_answer() {
    assert_eq!(doubtful_calls(""), None);
}
