// Types and their members.
sealed partial class Description
{
    void DescribeType(TypeDefinitionHandle handle)
    {
        var type = metadata.GetTypeDefinition(handle);
        Subject($"type {names.Of(handle)}");
        Fact($"flags {(int)type.Attributes:x} base {names.Of(type.BaseType)}");
        Fact($"size {type.GetLayout().Size} packing {type.GetLayout().PackingSize}");
        Attributes(handle);
        Security(type.GetDeclarativeSecurityAttributes());
        GenericParameters(type.GetGenericParameters());
        foreach (var implementation in type.GetInterfaceImplementations())
        {
            Fact($"implements {names.Of(metadata.GetInterfaceImplementation(implementation).Interface)}");
            Attributes(implementation);
        }
        foreach (var method in type.GetMethodImplementations().Select(metadata.GetMethodImplementation))
            Fact($"overrides {names.Of(method.MethodDeclaration)} with {names.Of(method.MethodBody)}");
        // Order gives fields their layout and virtual methods their slots.
        Fact("fields "
            + string.Join(" ", type.GetFields().Select(field => Text(metadata.GetFieldDefinition(field).Name))));
        Fact("methods "
            + string.Join(" ", type.GetMethods().Select(each => Text(metadata.GetMethodDefinition(each).Name))));
        foreach (var property in type.GetProperties())
            DescribeProperty(property);
        foreach (var @event in type.GetEvents())
            DescribeEvent(@event);
        foreach (var field in type.GetFields())
            DescribeField(field);
        foreach (var method in type.GetMethods())
            DescribeMethod(method);
    }

    void GenericParameters(GenericParameterHandleCollection handles)
    {
        foreach (var handle in handles)
        {
            var parameter = metadata.GetGenericParameter(handle);
            Fact($"generic {parameter.Index} {Text(parameter.Name)} {(int)parameter.Attributes:x}");
            Attributes(handle);
            foreach (var constraint in parameter.GetConstraints())
            {
                Fact($"constraint {names.Of(metadata.GetGenericParameterConstraint(constraint).Type)}");
                Attributes(constraint);
            }
        }
    }

    void ValueAndMarshalling(ConstantHandle constant, BlobHandle marshalling)
    {
        if (!constant.IsNil)
            Fact($"constant {metadata.GetConstant(constant).TypeCode} {Hex(metadata.GetConstant(constant).Value)}");
        if (!marshalling.IsNil)
            Fact($"marshal {Hex(marshalling)}");
    }

    void Accessors(IEnumerable<MethodDefinitionHandle> methods) =>
        Fact("accessors " + string.Join("; ", methods.Select(method => names.Of(method))));

    void DescribeProperty(PropertyDefinitionHandle handle)
    {
        var property = metadata.GetPropertyDefinition(handle);
        var accessors = property.GetAccessors();
        Fact($"property {Text(property.Name)}{names.Signature(property.Signature)} {(int)property.Attributes:x}");
        Accessors([accessors.Getter, accessors.Setter, .. accessors.Others]);
        ValueAndMarshalling(property.GetDefaultValue(), default);
        Attributes(handle);
    }

    void DescribeEvent(EventDefinitionHandle handle)
    {
        var @event = metadata.GetEventDefinition(handle);
        var accessors = @event.GetAccessors();
        Fact($"event {Text(@event.Name)} {names.Of(@event.Type)} {(int)@event.Attributes:x}");
        Accessors([accessors.Adder, accessors.Remover, accessors.Raiser, .. accessors.Others]);
        Attributes(handle);
    }

    void DescribeField(FieldDefinitionHandle handle)
    {
        var field = metadata.GetFieldDefinition(handle);
        Subject($"field {names.Of(handle)}");
        Fact($"flags {(int)field.Attributes:x} offset {field.GetOffset()}");
        ValueAndMarshalling(field.GetDefaultValue(), field.GetMarshallingDescriptor());
        Attributes(handle);
        if (field.GetRelativeVirtualAddress() is not 0 and int rva && image.DataLayoutOf(field) is { Size: int size })
            Fact($"data {Digest(image.Holds(rva, size) ? image.BytesAt(rva, size) : null)}");
    }

    void DescribeMethod(MethodDefinitionHandle handle)
    {
        var method = metadata.GetMethodDefinition(handle);
        Subject($"method {names.Of(handle)}");
        Fact($"flags {(int)method.Attributes:x} {(int)method.ImplAttributes:x}");
        Fact($"has a body: {method.RelativeVirtualAddress != 0}");
        Attributes(handle);
        Security(method.GetDeclarativeSecurityAttributes());
        GenericParameters(method.GetGenericParameters());
        if (method.GetImport() is { Module.IsNil: false } import)
            Fact($"import {names.Of(import.Module)} {Text(import.Name)} {(int)import.Attributes:x}");
        foreach (var parameterHandle in method.GetParameters())
        {
            var parameter = metadata.GetParameter(parameterHandle);
            Fact($"parameter {parameter.SequenceNumber} {Text(parameter.Name)} {(int)parameter.Attributes:x}");
            ValueAndMarshalling(parameter.GetDefaultValue(), parameter.GetMarshallingDescriptor());
            Attributes(parameterHandle);
        }
        if (bodies && image.BodyOf(method) is { } body)
            DescribeBody(handle, body);
    }
}
