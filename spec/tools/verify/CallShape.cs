// How many values a call takes from the stack, and whether it leaves one.
readonly record struct CallShape(int Arguments, bool Returns)
{
    public static CallShape Of(MetadataReader metadata, EntityHandle target)
    {
        if (target.Kind == HandleKind.MethodSpecification)
            target = metadata.GetMethodSpecification((MethodSpecificationHandle)target).Method;
        var blob = metadata.GetBlobReader(target.Kind switch
        {
            HandleKind.MethodDefinition => metadata.GetMethodDefinition((MethodDefinitionHandle)target).Signature,
            HandleKind.MemberReference => metadata.GetMemberReference((MemberReferenceHandle)target).Signature,
            _ => metadata.GetStandaloneSignature((StandaloneSignatureHandle)target).Signature,
        });
        var header = blob.ReadSignatureHeader();
        if (header.Kind != SignatureKind.Method)
            throw new BadImageFormatException("a call names a signature that is not a method's");
        if (header.IsGeneric)
            blob.ReadCompressedInteger();
        int arguments = blob.ReadCompressedInteger() + (header.IsInstance && !header.HasExplicitThis ? 1 : 0);
        var result = blob.ReadSignatureTypeCode();
        for (; result is SignatureTypeCode.RequiredModifier or SignatureTypeCode.OptionalModifier;
             result = blob.ReadSignatureTypeCode())
            blob.ReadTypeHandle();
        return new(arguments, result != SignatureTypeCode.Void);
    }
}
