//! The items of a function whose symbols have holes, alone or as a family.

use super::{
    binding::{self, BindingCode},
    family::{self, Names},
    module_table::ModuleTable,
    set,
    wrapper::{self, Wrapper},
};
use crate::{
    checked::{Absence, Instances},
    syntax::{Family, Head},
};
use proc_macro2::{Ident, Span, TokenStream};
use ptx_manifest::join;
use quote::quote;
use syn::LitStr;

/// With a hash table this sparse, nearly every instance is found in the first slot that is tried.
const SLOTS_PER_INSTANCE: usize = 8;

pub(super) fn expand(
    table: &ModuleTable,
    head: &Head,
    holes: &[String],
    instances: &Instances<'_>,
) -> TokenStream {
    let symbol = head.symbol.as_ref().map(LitStr::value).unwrap_or_default();
    let params = instances.set.params;
    let count = holes.len();
    let signature = wrapper::signature(params);
    let instance_table = instance_table(table, &symbol, holes, instances);
    let handle_name = wrapper::handle_name(head);
    let handle_type = quote!(::ptx_runtime::Instances<#signature, #count>);
    let handle_value = quote!(unsafe { ::ptx_runtime::Instances::__new(#instance_table) });
    let handle = wrapper::handle(head, &handle_name, &handle_type, &handle_value);

    let wrapper = Wrapper {
        doc: documentation(&symbol, holes, instances),
        ..picking_by_value(holes, &quote!(#handle_name))
    };
    let function = wrapper::function(head, params, wrapper);
    let cfgs = &head.scope.cfgs;
    let checks = set::checks(head, &instances.set);
    quote! {
        #cfgs
        const _: () = { #checks };
        #handle
        #function
    }
}

/// `members` has one element for each of the family's members.
pub(super) fn expand_family(
    table: &ModuleTable,
    head: &Head,
    holes: &[String],
    family: &Family,
    members: &[Instances<'_>],
) -> TokenStream {
    let names = Names::of(head, family);
    let mut items = family::marker_type(head, &names);
    let mut doc = String::new();
    for (member, instances) in family.members.iter().zip(members) {
        let symbol = member.symbol.value();
        let code = BindingCode {
            checks: set::checks(head, &instances.set),
            // No handle leads to this, as the member is not one kernel.
            embedded: binding::placeholder(&symbol, Absence::CheckOnly),
        };
        let instance_table = Some(instance_table(table, &symbol, holes, instances));
        items.extend(family::impl_has(
            family,
            &names,
            member,
            code,
            instance_table,
        ));
        doc += &documentation(&symbol, holes, instances);
    }
    items.extend(family::impl_signature_for(head, family, &names));
    items.extend(impl_instance_members(head, family, &names));

    let marker = &names.marker;
    let count = holes.len();
    let handle_name = wrapper::handle_name(head);
    let handle_type = quote!(::ptx_runtime::InstanceFamily<#marker, #count>);
    let handle_value = quote!(::ptx_runtime::InstanceFamily::__NEW);
    items.extend(wrapper::handle(
        head,
        &handle_name,
        &handle_type,
        &handle_value,
    ));

    let generics = &family.generics;
    let key = family::key(&names.type_params);
    let wrapper = Wrapper {
        doc,
        generics: quote!(#(#generics,)*),
        bounds: family::wrapper_bounds(family, &names),
        ..picking_by_value(holes, &quote!(#handle_name.member::<#key>()))
    };
    items.extend(wrapper::function(head, &family.params, wrapper));
    items
}

/// A wrapper that takes the holes' values, and picks from `instances` with them.
fn picking_by_value(holes: &[String], instances: &TokenStream) -> Wrapper {
    // The name is hygienic, so a kernel may have its own `holes`.
    let values = Ident::new("holes", Span::mixed_site());
    let count = holes.len();
    Wrapper {
        selector: quote!(#values: impl ::ptx_runtime::HoleValues<#count>,),
        kernel: quote!(#instances.at(#values)?),
        ..Wrapper::default()
    }
}

/// An expression of the type `&'static InstanceTable`.
fn instance_table(
    table: &ModuleTable,
    symbol: &str,
    holes: &[String],
    instances: &Instances<'_>,
) -> TokenStream {
    let members = instances.set.members.as_deref().unwrap_or_default();
    let mut entries = Vec::new();
    for (member, values) in members.iter().zip(&instances.values) {
        let place = table.embedded(member.kernel.place);
        entries.push(quote! {
            ::ptx_runtime::__private::Instance { values: &[#(#values),*], place: #place }
        });
    }
    let check_only = instances.set.check_only;
    let slot_count = (SLOTS_PER_INSTANCE * entries.len()).next_power_of_two();
    quote!(const {
        const INSTANCES: &[::ptx_runtime::__private::Instance] = &[#(#entries),*];
        const SLOTS: &[u32] = &::ptx_runtime::__private::slots_for::<#slot_count>(INSTANCES);
        &::ptx_runtime::__private::InstanceTable {
            symbol: #symbol,
            holes: &[#(#holes),*],
            instances: INSTANCES,
            slots: SLOTS,
            check_only: #check_only,
        }
    })
}

fn impl_instance_members(head: &Head, family: &Family, names: &Names<'_>) -> TokenStream {
    let mut spellings = TokenStream::new();
    let mut comparisons = TokenStream::new();
    for member in &family.members {
        let cfgs = &member.scope.cfgs;
        let key = family::key(&member.key);
        let spelling = family::spell(&key);
        spellings.extend(quote!(#cfgs #spelling,));
        comparisons.extend(quote! {
            #cfgs
            if key == ::core::any::TypeId::of::<#key>() {
                return ::core::option::Option::Some(<Self as ::ptx_runtime::Has<#key>>::INSTANCES);
            }
        });
    }

    let cfgs = &head.scope.cfgs;
    let marker = &names.marker;
    let function = &names.function;
    quote! {
        #cfgs
        unsafe impl ::ptx_runtime::__private::InstanceMembers for #marker {
            const NAME: &'static str = #function;
            const KEYS: &'static [&'static str] = &[#spellings];

            #[inline]
            #[allow(unused_variables)]
            fn find(
                key: ::core::any::TypeId,
            ) -> ::core::option::Option<&'static ::ptx_runtime::__private::InstanceTable> {
                #comparisons
                ::core::option::Option::None
            }
        }
    }
}

/// The values that exist, and the C++ of the first instance.
fn documentation(symbol: &str, holes: &[String], instances: &Instances<'_>) -> String {
    let mut text = format!("`{symbol}`, picked by `[{}]`", join(holes));
    let members = instances.set.members.as_deref().unwrap_or_default();
    let Some(first) = members.first() else {
        return text + ".\n\n";
    };
    let lists = instances.values.iter();
    let lists = join(lists.map(|values| format!("`[{}]`", join(values))));
    let signature = first.kernel.definition.signature();
    text += &format!(", which may be {lists}.\n\n```cpp\n{signature}\n```\n\n");
    text
}
