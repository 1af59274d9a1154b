//! The `#[test]` attribute of `quorate-policy`.

use proc_macro::TokenStream;
use quote::quote;
use syn::{Attribute, ItemFn, LitStr, Meta, parse_macro_input};

/// Marks a test that runs both natively and as wasm32. `#[should_panic]` and `#[ignore]` work as usual.
///
/// On wasm32 the standard harness prints nothing, stops at the first failure and skips `#[should_panic]`. So there
/// each test becomes an export named `quorate-test;PATH;run|ignore;returns|panics;EXPECTED`, which the runner calls
/// in a fresh instance.
#[proc_macro_attribute]
pub fn test(_: TokenStream, item: TokenStream) -> TokenStream {
    let native = parse_macro_input!(item as ItemFn);
    let mut wasm = native.clone();
    let mut take = |name: &str| {
        let position = wasm.attrs.iter().position(|attribute| attribute.path().is_ident(name))?;
        Some(wasm.attrs.remove(position))
    };
    let run = if take("ignore").is_some() { "ignore" } else { "run" };
    let outcome = match take("should_panic").as_ref().map(expected_message).transpose() {
        Ok(Some(expected)) => format!("panics;{expected}"),
        Ok(None) => "returns;".to_owned(),
        Err(error) => return error.to_compile_error().into(),
    };
    let name = &native.sig.ident;
    let suffix = format!("::{name};{run};{outcome}");
    quote! {
        #[cfg(not(target_arch = "wasm32"))]
        #[::core::prelude::v1::test]
        #native

        #[cfg(all(test, target_arch = "wasm32"))]
        const _: () = {
            #wasm

            #[unsafe(export_name = concat!("quorate-test;", module_path!(), #suffix))]
            extern "C" fn __run() {
                ::quorate_policy::__private::run_test(#name);
            }
        };
    }
    .into()
}

/// The text that a `#[should_panic]` expects, which is empty when any panic will do.
fn expected_message(attribute: &Attribute) -> syn::Result<String> {
    let pair = match &attribute.meta {
        Meta::Path(_) => return Ok(String::new()),
        Meta::NameValue(pair) => pair.clone(),
        Meta::List(list) => list.parse_args()?,
    };
    let value = pair.value;
    Ok(syn::parse2::<LitStr>(quote!(#value))?.value())
}
