//! The code that checks a contract before a launch, and its documentation.

use crate::{
    contract::{Clause, Contract, LaunchSizes, Operand, OperandKind, Term},
    syntax::{Declaration, Param},
    tokens::{local, panic_under},
};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;

/// Writes the parts of one function's body.
#[derive(Clone, Copy)]
pub(super) struct ContractCode<'a> {
    declaration: &'a Declaration,
    pub(super) contract: &'a Contract,
}

fn runtime() -> TokenStream {
    quote!(::ptx_runtime::__private::contract)
}

impl<'a> ContractCode<'a> {
    pub(super) fn of(declaration: &'a Declaration) -> Option<Self> {
        let contract = declaration.contract.as_ref()?;
        Some(Self {
            declaration,
            contract,
        })
    }

    /// Statements that define the computed parameters, and return unless the conditions hold.
    fn prologue(&self) -> TokenStream {
        let runtime = runtime();
        let mut code = TokenStream::new();
        for (position, clause) in &self.contract.computed {
            let Param { name, ty, .. } = &self.declaration.params[*position];
            let value = self.narrowed(clause, ty);
            code.extend(quote!(let #name = #value;));
        }
        for clause in &self.contract.conditions {
            let condition = term(&clause.terms[0]);
            let holds = quote!(#runtime::holds(#condition));
            let check = evaluate(&self.clause(clause), clause, &holds);
            code.extend(quote!(#check;));
        }
        code
    }

    /// A closure that checks the buffers' addresses, which are known only once they are bound.
    fn address_check(&self) -> TokenStream {
        let slots = local("slots");
        let mut operands = TokenStream::new();
        let mut checks = TokenStream::new();
        for (number, (position, clause)) in self.contract.alignments.iter().enumerate() {
            // The operands are taken first, since the buffers are borrowed when the closure runs.
            let name = local(&format!("aligned_{number}"));
            let value = self.clause(clause);
            operands.extend(quote!(let #name = #value;));

            let bytes = local("bytes");
            let alignment = narrowed(&quote!(#name), clause, &quote!(::core::primitive::u64));
            checks.extend(quote! {
                let #bytes = #alignment;
                #name.require_aligned(unsafe { #slots.buffer_address(#position) }, #bytes)?;
            });
        }
        quote!({
            #operands
            move |#slots: &::ptx_runtime::__private::Slots| -> ::core::result::Result<(), ::ptx_runtime::Error> {
                let _ = #slots;
                #checks
                ::core::result::Result::Ok(())
            }
        })
    }

    /// The whole body of the function.
    ///
    /// `call` writes the launch, given the check of the addresses. For a kernel, it may use the
    /// local variable `launch`.
    pub(super) fn body(&self, call: impl FnOnce(&Ident) -> TokenStream) -> TokenStream {
        let runtime = runtime();
        let prologue = self.prologue();
        let address_check = self.address_check();
        let check = local("check");
        let call = call(&check);
        let call = quote!(let #check = #address_check; unsafe { #call });
        let Some(sizes) = &self.contract.launch else {
            return quote!(#prologue #call);
        };

        let extent = local("extent");
        let launch = local("launch");
        let error = local("error");
        let extent_value = self.clause(&sizes.extent);
        let launch_value = self.launch(sizes, &quote!(#extent));
        let index = &sizes.index;
        quote! {
            #prologue
            let #extent = #extent_value;
            let #launch = #runtime::limit_threads(#launch_value, ::core::primitive::#index::MAX as _);
            #call.map_err(|#error| #extent.explain(#error))
        }
    }

    /// An expression of the type `Launch`. `extent` holds the clause of `threads` or `grid`.
    fn launch(&self, sizes: &LaunchSizes, extent: &TokenStream) -> TokenStream {
        let u32 = quote!(::core::primitive::u32);
        let usize = quote!(::core::primitive::usize);
        let mut launch = if sizes.is_grid {
            // The contract's own `block` replaces this one.
            let grid = narrowed(extent, &sizes.extent, &u32);
            quote!(::ptx_runtime::Launch::new(#grid, 1))
        } else {
            let threads = narrowed(extent, &sizes.extent, &usize);
            let count = sizes.extent.terms.len();
            let constructor = local(["for_len", "for_2d", "for_3d"][count - 1]);
            let axes = Vec::from_iter((0..count).map(operand_name));
            quote!({
                let (#(#axes),*) = #threads;
                ::ptx_runtime::Launch::#constructor(#(#axes),*)
            })
        };
        for (method, clause, ty) in [
            (quote!(block), &sizes.block, &u32),
            (quote!(cluster), &sizes.cluster, &u32),
            (quote!(shared_memory), &sizes.shared_memory, &usize),
        ] {
            let value = clause.as_ref().map(|clause| self.narrowed(clause, ty));
            launch.extend(value.map(|value| quote!(.#method(#value))));
        }
        launch.extend(sizes.is_cooperative.then(|| quote!(.cooperative())));
        launch
    }

    fn narrowed(&self, clause: &Clause, ty: &TokenStream) -> TokenStream {
        narrowed(&self.clause(clause), clause, ty)
    }

    /// An expression of the runtime's type `Clause`.
    fn clause(&self, clause: &Clause) -> TokenStream {
        let runtime = runtime();
        let function = self.declaration.name.unraw().to_string();
        let text = &clause.text;
        let names = clause.operands.iter().map(|operand| &operand.text);
        let values = clause
            .operands
            .iter()
            .map(|operand| self.operand(operand, text));
        quote!((#runtime::Clause {
            source: &#runtime::Source { function: #function, text: #text, operands: &[#(#names),*] },
            values: [#(#values),*],
        }))
    }

    fn operand(&self, operand: &Operand, clause: &str) -> TokenStream {
        let runtime = quote_spanned!(operand.span=> ::ptx_runtime::__private::contract);
        let value = match &operand.kind {
            OperandKind::Value(value) => value.clone(),
            OperandKind::Constant(value) => quote_spanned!(operand.span=> const { #value }),
            OperandKind::Hole(position, name) => {
                // rustc refuses this `let` if the name could also mean a constant.
                let holes = local("holes");
                quote!({
                    let #name = ::ptx_runtime::HoleValues::values(&#holes)[#position].number();
                    #name
                })
            }
            OperandKind::Len(position) => {
                let Param { name, optional, .. } = &self.declaration.params[*position];
                if *optional {
                    quote!(#name.as_deref().map_or(0, ::ptx_runtime::Length::len))
                } else {
                    quote!(::ptx_runtime::Length::len(&*#name))
                }
            }
            OperandKind::IsSome(position) => {
                let name = &self.declaration.params[*position].name;
                let buffer = name.unraw().to_string();
                let function = self.declaration.name.unraw().to_string();
                let len = quote!(#name.as_deref().map(::ptx_runtime::Length::len));
                return quote!(#runtime::is_some(#len, #buffer, #function, #clause)?);
            }
            OperandKind::Truth(value) => {
                return quote_spanned!(operand.span=> #runtime::truth(#value));
            }
        };
        quote_spanned!(operand.span=> #runtime::Integer::operand(#value))
    }

    /// The section of the function's documentation that lists the clauses.
    pub(super) fn documentation(self) -> String {
        let contract = self.contract;
        let mut clauses: Vec<&Clause> =
            contract.computed.iter().map(|(_, clause)| clause).collect();
        if let Some(sizes) = &contract.launch {
            clauses.push(&sizes.extent);
            clauses.extend(&sizes.block);
            clauses.extend(&sizes.cluster);
            clauses.extend(&sizes.shared_memory);
        }
        clauses.extend(&contract.conditions);
        clauses.extend(contract.alignments.iter().map(|(_, clause)| clause));

        let mut text =
            String::from("# Contract\n\nNothing is launched unless these can be met:\n\n");
        for clause in clauses {
            text += &format!("- `{}`\n", clause.text);
        }
        text + "\n"
    }
}

/// An expression for the clause's value as the type `ty`, or a tuple of them if it has several axes.
fn narrowed(value: &TokenStream, clause: &Clause, ty: &TokenStream) -> TokenStream {
    let runtime = runtime();
    let terms = clause.terms.iter().map(term);
    let result = quote!(::core::result::Result::Ok((#(#runtime::narrow::<#ty>(#terms)?),*)));
    evaluate(value, clause, &result)
}

/// An expression that computes `result` from the operands of the runtime's clause `value`.
fn evaluate(value: &TokenStream, clause: &Clause, result: &TokenStream) -> TokenStream {
    let operands = (0..clause.operands.len()).map(operand_name);
    quote!(#value.evaluate(|[#(#operands),*]| #result)?)
}

fn operand_name(position: usize) -> Ident {
    local(&format!("operand_{position}"))
}

fn term(term: &Term) -> TokenStream {
    match term {
        Term::Literal(value) => {
            let value = Literal::u128_suffixed(*value);
            quote!(#value)
        }
        Term::Operand(position) => {
            let name = operand_name(*position);
            quote!(#name)
        }
        Term::Arithmetic(function, sides) => {
            let runtime = runtime();
            let function = format_ident!("{function}");
            let [left, right] = sides.each_ref().map(self::term);
            quote!(#runtime::#function(#left, #right)?)
        }
        Term::Logic(operator, sides) => {
            let [left, right] = sides.each_ref().map(self::term);
            quote!((#left #operator #right))
        }
        Term::Not(condition) => {
            let condition = self::term(condition);
            quote!((!#condition))
        }
        Term::IsPowerOfTwo(number) => {
            let number = self::term(number);
            quote!(#number.is_power_of_two())
        }
    }
}

/// Items that fail to compile if a function with a contract takes an address.
pub(super) fn assert_no_addresses(declaration: &Declaration) -> TokenStream {
    let mut checks = TokenStream::new();
    if declaration.contract.is_none() {
        return checks;
    }
    let runtime = runtime();
    for param in declaration.params.iter().filter(|param| !param.is_stream) {
        let Param { name, ty, .. } = param;
        let message = format!(
            "`{name}` holds a `DeviceAddr`, and no contract can tell what that points to; take a \
             slice, or declare an `unsafe fn` without a contract"
        );
        let panic = panic_under(&param.written, &quote!(#message));
        checks.extend(quote!(const _: () = if #runtime::has_address::<#ty>() { #panic };));
    }
    checks
}
