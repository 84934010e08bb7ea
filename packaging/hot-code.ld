/* Made by `tests/benchmark hot-code`. A warm call is mostly page faults, so the code that it runs
   is put side by side. A stale line costs a little speed and nothing else. */
SECTIONS {
  .text.hot : {
    /* What callgrind does not name, or does not run. */
    *crt*.o(.text .text.*)
    *libm*.a:s_floor.o(.text .text.*)
    *(.text.main .text*4sha26sha256* .text*3std3env*var_os*)
    *(
      .text*._RINvMNt*4core3stre11starts_withAcj2_E*12kubecred_aks*
      .text*._RINvMNt*4core3stre12strip_prefixAcj2_E*13kubecred_core*
      .text*._RINvMNt*4core3stre12strip_prefixcE*10hyper_util*
      .text*._RINvMNt*4core3stre12strip_prefixcE*9x509_cert*
      .text*._RINvMNt*4core3stre12strip_suffixcE*10hyper_util*
      .text*._RINvMNt*4core3stre12trim_matchesNvMNtNt*4char7methodsc13is_whitespaceE*12kubecred_eks*
      .text*._RINvMNt*4core3stre12trim_matchesNvMNtNt*4char7methodsc13is_whitespaceE*16aws_smithy_types*
      .text*._RINvMNt*4core3stre16trim_end_matchesNvMNtNt*4char7methodsc13is_whitespaceE*12kubecred_eks*
      .text*._RINvMNt*4core3stre16trim_end_matchescE*7sysinfo*
      .text*._RINvMNt*4core3stre18trim_start_matchesAcj2_E*13kubecred_core*
      .text*._RINvMNt*4core3stre18trim_start_matchesNvMNtNt*4char7methodsc13is_whitespaceE*7sysinfo*
      .text*._RINvMNt*4core3stre8containsReE*9aws_sigv4*
      .text*._RINvMNt*4core6optionINt*6OptionNt*3url3UrlE3zipNtNt*13kubecred_core6secret6SecretE*12kubecred_aks*
      .text*._RINvMNt*4core6optionINt*6OptionNtNt*4time8DurationE6filterNCNvMs2_Nt*12kubecred_eks7requestNt*4Role7problems_0E*
      .text*._RINvMNt*4core6optionINt*6OptionNtNt*5alloc6string6StringE3mapINtNt*6result6ResultNtNt*12kubecred_aks5names6TenantNtNt*13kubecred_core5error5ErrorENCNvMNtNtNt*8*
      .text*._RINvMNt*4core6optionINt*6OptionNtNt*5alloc6string6StringE3zip*E*8kubecred*
      .text*._RINvMNt*4core6optionINt*6OptionNtNt*5alloc6string6StringE6filterNCNvMNtNtNt*8kubecred9platforms3aks9kubeloginNt*4Args12into_requests2_0E*
      .text*._RINvMNt*4core6optionINt*6OptionNtNt*5alloc6string6StringE6map_orINtNt*6result6ResultNtNt*12kubecred_aks5cloud5CloudNtNt*13kubecred_core5error5ErrorENCNvMNtNtNt*
      .text*._RINvMNt*4core6optionINt*6OptionNtNt*5alloc6string6StringE8and_thentNCNvMNtNtNt*8kubecred9platforms3aks9kubeloginNt*4Args12into_requests5_0E*
      .text*._RINvMNt*4core6optionINt*6OptionRNtNt*3std4path4PathE3mapNt*7PathBufNvY*INtNt*7convert4Into*E4intoE*8kubecred*
      .text*._RINvMNt*6chrono6offsetINt*11LocalResultNtNt*5fixed11FixedOffsetE8and_thenINtNt*8datetime8DateTime*ENCNvY*Nt*8TimeZone19from_local_datetime0E*
      .text*._RINvMNtNt*12clap_builder4util8flat_mapINt*7FlatMapNtNt*2id2IdNtNtNtNt*6parser7matches11matched_arg10MatchedArgE12remove_entryeE*
      .text*._RINvMNtNt*12clap_builder4util8flat_mapINt*7FlatMapNtNt*2id2IdNtNtNtNt*6parser7matches11matched_arg10MatchedArgE3get*E*
      .text*._RINvMNtNt*12clap_builder4util8flat_mapINt*7FlatMapNtNt*9any_value10AnyValueIdNt*8AnyValueE3get*E*
      .text*._RINvMNtNt*12clap_builder4util9any_valueNt*8AnyValue3newNtNt*12kubecred_aks5names8ServerIdE*8kubecred*
      .text*._RINvMNtNt*12clap_builder4util9any_valueNt*8AnyValue3newNtNt*12kubecred_eks6region6RegionE*8kubecred*
      .text*._RINvMNtNt*12clap_builder4util9any_valueNt*8AnyValue3newNtNt*12kubecred_eks7request7ClusterE*8kubecred*
      .text*._RINvMNtNt*12clap_builder4util9any_valueNt*8AnyValue3newNtNt*16kubecred_rancher7address7AddressE*8kubecred*
      .text*._RINvMNtNt*12clap_builder4util9any_valueNt*8AnyValue3newNtNt*5alloc6string6StringE*
      .text*._RINvMNtNt*12clap_builder4util9any_valueNt*8AnyValue3newNtNtNtNt*8kubecred9platforms3eks7aws_cli6OutputE*
      .text*._RINvMNtNt*12clap_builder4util9any_valueNt*8AnyValue3newNtNtNtNt*8kubecred9platforms4oidc6native4ModeE*
      .text*._RINvMNtNt*12clap_builder4util9any_valueNt*8AnyValue3newbE*
      .text*._RINvMNtNt*12clap_builder7builder3argNt*3Arg7aliasesReA*j5_E*8kubecred*
      .text*._RINvMNtNt*12clap_builder7builder3argNt*3Arg7aliasesReA*j6_E*8kubecred*
      .text*._RINvMNtNt*12clap_builder7builder3extNt*10Extensions3getNtNt*7styling6StylesE*
      .text*._RINvMNtNt*12clap_builder7builder7commandNt*7Command8mut_argsNvNtNt*8kubecred9platforms12command_line8as_in_goE*
      .text*._RINvMNtNt*12clap_builder7builder9arg_groupNt*8ArgGroup4argsNtNtNt*4util2id2IdA*j3_E*8kubecred*
      .text*._RINvMNtNt*12clap_builder7builder9arg_groupNt*8ArgGroup4argsNtNtNt*4util2id2IdA*j4_E*8kubecred*
      .text*._RINvMNtNt*13kubecred_core5files6storedNtNt*7context7Context7load_toNtNt*16kubecred_rancher5store4KeysE*
      .text*._RINvMNtNt*13kubecred_core5files6storedNtNt*7context7Context7load_toNtNtNt*13kubecred_oidc6person5store10SignInFileE*
      .text*._RINvMNtNt*13kubecred_core5files6storedNtNt*7context7Context9data_pathRNtNt*3std4path4PathE*
      .text*._RINvMNtNt*13kubecred_core7formats4textNt*8Encoding6detectINtNt*5alloc3vec3VechEE*
      .text*._RINvMNtNt*3std4sync9once_lockINt*8OnceLockINtNt*14reentrant_lock13ReentrantLockINtNt*4core4cell7RefCellINtNtNtNt*2io8buffered10linewriter10LineWriterNtNt*5stdi*
      .text*._RINvMNtNt*3std4sync9once_lockINt*8OnceLockNtNt*5alloc6string6StringE10initializeNCINv*11get_or_initNCNvXs2_NtNtNt*8kubecred9platforms4oidc6nativeNt*4ArgsNtNt*1*
      .text*._RINvMNtNt*3std4sync9once_lockINt*8OnceLockNtNt*5alloc6string6StringE10initializeNCINv*11get_or_initNCNvXs6_NtNtNt*8kubecred9platforms3aks6nativeNt*6ActionNtNt*
      .text*._RINvMNtNt*4core4cell4onceINt*8OnceCellINtNt*6option6OptionNtNt*5alloc6string6StringEE8try_initNCINv*11get_or_initNCNvMNtNtNt*8kubecred7storage5cache4diskNt*9Di*
      .text*._RINvMNtNt*4http6header5valueNt*11HeaderValue16try_from_genericRShNvMNt*5bytes5bytesNt*5Bytes15copy_from_sliceNv*29is_valid_ascii_or_opaque_byteE*5hyper*
      .text*._RINvMNtNt*4http6header5valueNt*11HeaderValue16try_from_genericReNCNv*8from_str0Nv*14is_valid_asciiE*13kubecred_core*
      .text*._RINvMNtNtNt*12clap_builder6parser7matches11arg_matchesNt*10ArgMatches10remove_oneNtNt*12kubecred_aks5cloud5CloudE*8kubecred*
      .text*._RINvMNtNtNt*12clap_builder6parser7matches11arg_matchesNt*10ArgMatches10remove_oneNtNt*12kubecred_aks5names6TenantE*8kubecred*
      .text*._RINvMNtNtNt*12clap_builder6parser7matches11arg_matchesNt*10ArgMatches10remove_oneNtNt*12kubecred_aks5names8ServerIdE*8kubecred*
      .text*._RINvMNtNtNt*12clap_builder6parser7matches11arg_matchesNt*10ArgMatches10remove_oneNtNt*12kubecred_eks6region6RegionE*8kubecred*
      .text*._RINvMNtNtNt*12clap_builder6parser7matches11arg_matchesNt*10ArgMatches10remove_oneNtNt*12kubecred_eks7request7ClusterE*8kubecred*
      .text*._RINvMNtNtNt*12clap_builder6parser7matches11arg_matchesNt*10ArgMatches10remove_oneNtNt*12kubecred_gke5names13ImpersonationE*8kubecred*
      .text*._RINvMNtNtNt*12clap_builder6parser7matches11arg_matchesNt*10ArgMatches10remove_oneNtNt*12kubecred_gke5names7AccountE*8kubecred*
      .text*._RINvMNtNtNt*12clap_builder6parser7matches11arg_matchesNt*10ArgMatches10remove_oneNtNt*16kubecred_rancher7address7AddressE*8kubecred*
      .text*._RINvMNtNtNt*12clap_builder6parser7matches11arg_matchesNt*10ArgMatches10remove_oneNtNt*3std4path7PathBufE*8kubecred*
      .text*._RINvMNtNtNt*12clap_builder6parser7matches11arg_matchesNt*10ArgMatches10remove_oneNtNt*4core4time8DurationE*8kubecred*
      .text*._RINvMNtNtNt*12clap_builder6parser7matches11arg_matchesNt*10ArgMatches10remove_oneNtNt*5alloc6string6StringE*8kubecred*
      .text*._RINvMNtNtNt*12clap_builder6parser7matches11arg_matchesNt*10ArgMatches10remove_oneNtNtNt*16kubecred_rancher4auth9providers12AuthProviderE*8kubecred*
      .text*._RINvMNtNtNt*12clap_builder6parser7matches11arg_matchesNt*10ArgMatches10remove_onebE*8kubecred*
      .text*._RINvMNtNtNt*12clap_builder6parser7matches11arg_matchesNt*10ArgMatches10remove_onemE*8kubecred*
      .text*._RINvMNtNtNt*12clap_builder6parser7matches11arg_matchesNt*10ArgMatches10remove_onetE*8kubecred*
      .text*._RINvMNtNtNt*12clap_builder6parser7matches11arg_matchesNt*10ArgMatches11remove_manyNtNt*5alloc6string6StringE*8kubecred*
      .text*._RINvMNtNtNt*4ring8polyfill9once_cell4raceNt*16OnceNonZeroUsize4initNCNvNtNtNt*3cpu5intel12featureflags11get_or_init0E*
      .text*._RINvMNtNtNt*8kubecred7storage5cache4diskNt*9DiskStore4pathNtNt*5files4KindE*
      .text*._RINvMNtNtNt*8kubecred7storage5cache4diskNt*9DiskStore4pathNtNtNt*13kubecred_core5cache5store4PartE*
      .text*._RINvMs0_NtNt*12clap_builder7builder7commandNt*7Command10long_aboutINtNt*4core6option6OptionReEE*8kubecred*
      .text*._RINvMs0_NtNt*12clap_builder7builder7commandNt*7Command11before_helpReE*8kubecred*
      .text*._RINvMs0_NtNt*12clap_builder7builder7commandNt*7Command14override_usageReE*8kubecred*
      .text*._RINvMs0_NtNt*12clap_builder7builder7commandNt*7Command5aboutReE*
      .text*._RINvMs0_NtNt*12clap_builder7builder7commandNt*7Command8bin_nameReE*8kubecred*
      .text*._RINvMs0_NtNt*4http6header3mapNt*9HeaderMap10try_appendNtNt*4name10HeaderNameE*15aws_smithy_http*
      .text*._RINvMs0_NtNt*4http6header3mapNt*9HeaderMap6insertNtNt*4name10HeaderNameE*9aws_sigv4*
      .text*._RINvMs0_NtNt*4http6header3mapNt*9HeaderMap7get_allRNtNt*4name10HeaderNameE*9aws_sigv4*
      .text*._RINvMs0_NtNt*6chrono6format10formattingNt*12OffsetFormat6formatNtNt*5alloc6string6StringE*
      .text*._RINvMs0_NtNt*8kubecred9platforms8contractNt*10Invocation5tokenNtNt*12kubecred_eks7request3EksE*
      .text*._RINvMs0_NtNt*8kubecred9platforms8contractNt*10Invocation5tokenNtNt*12kubecred_gke7request3GkeE*
      .text*._RINvMs0_NtNt*8kubecred9platforms8contractNt*10Invocation5tokenNtNt*13kubecred_oidc7request4OidcE*
      .text*._RINvMs0_NtNt*8kubecred9platforms8contractNt*10Invocation5tokenNtNt*16kubecred_rancher7request7RancherE*
      .text*._RINvMs0_NtNtNt*5alloc11collections5btree6searchINtNt*4node7NodeRefNtNt*6marker3MutNtNt*6string6StringNtNt*10serde_json5value5ValueNt*14LeafOrInternalE14find_ke*
      .text*._RINvMs1_NtNt*12clap_builder7builder3argNt*3Arg12requires_allReA*j2_E*8kubecred*
      .text*._RINvMs1_NtNt*12clap_builder7builder3argNt*3Arg18conflicts_with_allReA*j2_E*8kubecred*
      .text*._RINvMs1_NtNt*12clap_builder7builder3argNt*3Arg5groupReE*8kubecred*
      .text*._RINvMs1_NtNt*13kubecred_core5cache3keyNt*10KeyBuilder10describingNtNt*4core3fmt9ArgumentsE*12kubecred_aks*
      .text*._RINvMs1_NtNt*13kubecred_core5cache3keyNt*10KeyBuilder10describingRNtNt*12kubecred_aks9azure_cli8AzureCliE*
      .text*._RINvMs1_NtNt*13kubecred_core5cache3keyNt*10KeyBuilder10describingRNtNt*12kubecred_gke3adc3AdcE*
      .text*._RINvMs1_NtNt*13kubecred_core5cache3keyNt*10KeyBuilder10describingRNtNt*12kubecred_gke6gcloud6GcloudE*
      .text*._RINvMs1_NtNt*13kubecred_core5cache3keyNt*10KeyBuilder4withAhj10_E*12kubecred_gke*
      .text*._RINvMs1_NtNt*13kubecred_core5cache3keyNt*10KeyBuilder4withINtNt*5alloc3vec3VechEE*12kubecred_gke*
      .text*._RINvMs1_NtNt*13kubecred_core5cache3keyNt*10KeyBuilder4withNtNt*5alloc6string6StringE*12kubecred_aks*
      .text*._RINvMs1_NtNt*13kubecred_core5cache3keyNt*10KeyBuilder4withNtNt*5alloc6string6StringE*16kubecred_rancher*
      .text*._RINvMs1_NtNt*13kubecred_core5cache3keyNt*10KeyBuilder4withRNtNt*5alloc6string6StringE*
      .text*._RINvMs1_NtNt*13kubecred_core5cache3keyNt*10KeyBuilder4withRShE*12kubecred_gke*
      .text*._RINvMs1_NtNt*13kubecred_core5cache3keyNt*10KeyBuilder4withReE*
      .text*._RINvMs2_Nt*10serde_json2deNt*12ParserNumber5visitNtNvXs14_NtNt*10serde_core2de5implsmNt*11Deserialize11deserialize16PrimitiveVisitorE*13kubecred_core*
      .text*._RINvMs2_Nt*10serde_json2deNt*12ParserNumber5visitNtNvXs17_NtNt*10serde_core2de5implsyNt*11Deserialize11deserialize16PrimitiveVisitorE*13kubecred_core*
      .text*._RINvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read7StrReadE18deserialize_numberNtNvXs17_NtNt*10serde_core2de5implsyNt*11Deserialize11deserialize16Primitive*
      .text*._RINvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read9SliceReadE18deserialize_numberNtNvXs14_NtNt*10serde_core2de5implsmNt*11Deserialize11deserialize16Primiti*
      .text*._RINvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read9SliceReadE21deserialize_raw_valueNtNvXs7_Nt*3rawRNt*8RawValueNtNt*10serde_core2de11Deserialize11deserial*
      .text*._RINvMs3_Nt*5alloc3stre7replaceReE*10serde_json*
      .text*._RINvMs3_Nt*5alloc3stre7replaceReE*12kubecred_eks*
      .text*._RINvMs3_Nt*5alloc3stre7replaceReE*12kubecred_gke*
      .text*._RINvMs4_Nt*12clap_builder7mkeymapNt*7MKeyMap3getjE*
      .text*._RINvMs_Nt*13kubecred_core5errorNt*5Error3newNtNt*5alloc6string6StringReE*
      .text*._RINvMs_NtNt*12clap_builder7builder3argNt*3Arg10value_hintNtNt*10value_hint9ValueHintE*8kubecred*
      .text*._RINvMs_NtNt*12clap_builder7builder3argNt*3Arg11value_namesNtNt*3str3StrA*j1_E*
      .text*._RINvMs_NtNt*12clap_builder7builder3argNt*3Arg12value_parserARej2_E*8kubecred*
      .text*._RINvMs_NtNt*12clap_builder7builder3argNt*3Arg12value_parserINtNt*12value_parser20RangedI64ValueParsermEE*8kubecred*
      .text*._RINvMs_NtNt*12clap_builder7builder3argNt*3Arg12value_parserNtNt*12value_parser20PossibleValuesParserE*8kubecred*
      .text*._RINvMs_NtNt*13kubecred_core5cache6lookupNtNt*6flight6Flight4lookNtNt*12kubecred_aks6target11AccessTokenE*
      .text*._RINvMs_NtNt*13kubecred_core5cache6lookupNtNt*6flight6Flight4lookNtNt*12kubecred_eks4keys4KeysE*
      .text*._RINvMs_NtNt*13kubecred_core5cache6lookupNtNt*6flight6Flight4lookNtNvM*NtNt*7context7Context12cached_token6StoredE*12kubecred_aks*
      .text*._RINvMs_NtNt*13kubecred_core5cache6lookupNtNt*6flight6Flight4lookNtNvM*NtNt*7context7Context12cached_token6StoredE*12kubecred_gke*
      .text*._RINvMs_NtNt*13kubecred_core5cache6lookupNtNt*6flight6Flight4lookNtNvM*NtNt*7context7Context12cached_token6StoredE*13kubecred_oidc*
      .text*._RINvMs_NtNt*13kubecred_core5cache6lookupNtNt*6flight6Flight4lookuE*16kubecred_rancher*
      .text*._RINvMs_NtNt*13kubecred_core5cache6lookupNtNt*6flight6Flight4readNtNt*12kubecred_aks6target11AccessTokenE*
      .text*._RINvMs_NtNt*13kubecred_core5cache6lookupNtNt*6flight6Flight4readNtNt*12kubecred_eks4keys4KeysE*
      .text*._RINvMs_NtNt*13kubecred_core5cache6lookupNtNt*6flight6Flight4readNtNvM*NtNt*7context7Context12cached_token6StoredE*12kubecred_aks*
      .text*._RINvMs_NtNt*13kubecred_core5cache6lookupNtNt*6flight6Flight4readNtNvM*NtNt*7context7Context12cached_token6StoredE*12kubecred_gke*
      .text*._RINvMs_NtNt*13kubecred_core5cache6lookupNtNt*6flight6Flight4readNtNvM*NtNt*7context7Context12cached_token6StoredE*13kubecred_oidc*
      .text*._RINvMs_NtNt*13kubecred_core5cache6lookupNtNt*6flight6Flight4readuE*16kubecred_rancher*
      .text*._RINvMs_NtNtNt*5alloc11collections5btree6removeINtNt*4node6HandleINt*7NodeRefNtNt*6marker3MutjNtNtNtNtNtNt*3std3sys3pal4unix14stack_overflow11thread_info10Threa*
      .text*._RINvMsa_Nt*9hashbrown3rawNt*13RawTableInner16drop_inner_tableTNtNt*4core3any6TypeIdNtNt*16aws_smithy_types12type_erasure13TypeErasedBoxENtNt*5alloc5alloc6Globa*
      .text*._RINvMsa_Nt*9hashbrown3rawNt*13RawTableInner17new_uninitializedNtNt*5alloc5alloc6GlobalE*19rustls_native_certs*
      .text*._RINvMsi_NtNtNt*5alloc11collections5btree3mapINt*8BTreeMapNtNt*4core3any6TypeIdINtNt*5boxed3BoxNtNtNt*12clap_builder7builder7command7CommandEE6remove*E*8kubecre*
      .text*._RINvMsi_NtNtNt*5alloc11collections5btree3mapINt*8BTreeMapNtNt*6string6StringNtNt*10serde_json5value5ValueE3get*E*
      .text*._RINvMsj_Nt*5alloc3vecINt*3VecNtNt*6string6StringE14extend_trustedINtNt*4core6option8IntoIter*EE*16kubecred_rancher*
      .text*._RINvMsj_Nt*5alloc3vecINt*3VecNtNtNt*12clap_builder4util2id2IdE14extend_trustedINtNtNtNt*4core4iter8adapters6cloned6ClonedINtNtNt*5slice4iter4Iter*EEE*
      .text*._RINvMsj_Nt*5alloc3vecINt*3VecReE14extend_trustedINtNtNt*4core5array4iter8IntoIter*Kj2_EE*12kubecred_aks*
      .text*._RINvMsj_Nt*5alloc3vecINt*3VecTReNtNt*6string6StringEE14extend_trustedINtNt*4core6option8IntoIter*EE*12kubecred_aks*
      .text*._RINvMsk_Nt*5alloc2rcINt*2RcSNtNt*16kubecred_rancher5store9StoredKeyE19allocate_for_layoutNCNvMsn_*21allocate_for_slice_in0NC*s_0E*
      .text*._RINvMsm_Nt*4core5arrayANtNt*12kubecred_aks7request4Modej9_7try_mapINtNtNt*3ops9try_trait17NeverShortCircuitReEINt*7Wrapped*NvM*4nameEE*
      .text*._RINvMsx_NtNt*4core3str7patternNt*14TwoWaySearcher4nextNt*9MatchOnlyE*12kubecred_aks*
      .text*._RINvNt*10serde_json2de10from_sliceNtNtNt*13kubecred_core5cache5entry8EnvelopeE*12kubecred_eks*
      .text*._RINvNt*10serde_json2de10from_traitNtNt*4read7StrReadNtNt*5value5ValueE*
      .text*._RINvNt*10serde_json2de10from_traitNtNt*4read9SliceReadNtNtNt*13kubecred_core5cache5entry8EnvelopeE*
      .text*._RINvNt*10serde_json3ser18format_escaped_strQNtNvXs_Nt*5valueNt*5ValueNtNt*4core3fmt7Display3fmt15WriterFormatterNt*15PrettyFormatterE*
      .text*._RINvNt*10serde_json4read11next_or_eofNt*9SliceReadE*
      .text*._RINvNt*10serde_json4read12parse_escapeNt*9SliceReadE*
      .text*._RINvNt*10serde_json4read6as_strNt*9SliceReadE*
      .text*._RINvNt*10serde_json5value8to_valueRNtNt*5alloc6string6StringE*12kubecred_aks*
      .text*._RINvNt*10serde_json5value8to_valueRReE*12kubecred_aks*
      .text*._RINvNt*15aws_smithy_http5query10fmt_stringRINtNt*5alloc6borrow3CoweEE*9aws_sigv4*
      .text*._RINvNt*3std2io19default_read_to_endINt*4TakeNtNt*2fs4FileEE*13kubecred_core*
      .text*._RINvNt*3std2io19default_read_to_endNtNt*2fs4FileE*
      .text*._RINvNt*4core3cmp21default_chaining_implNtNt*5alloc6string6String*NvM*Nt*8Ordering5is_ltE*9aws_sigv4*
      .text*._RINvNt*4core3ptr13drop_in_placeINtNt*5alloc3vec3VecNtNt*16kubecred_rancher5store9StoredKeyEE*
      .text*._RINvNt*4core3ptr13drop_in_placeINtNt*5alloc3vec3VecNtNtNt*12kubecred_aks9azure_cli7profile7AccountEE*
      .text*._RINvNt*4core3ptr13drop_in_placeINtNt*5alloc3vec3VecNtNtNt*13kubecred_core7formats3ini3IniEE*12kubecred_gke*
      .text*._RINvNt*4core3ptr13drop_in_placeINtNt*5alloc3vec3VecNtNtNt*13kubecred_oidc6person5store6SignInEE*
      .text*._RINvNt*4core3ptr13drop_in_placeINtNt*5alloc3vec3VecNtNtNt*9aws_sigv412http_request17canonical_request19CanonicalHeaderNameEE*
      .text*._RINvNt*4core3ptr13drop_in_placeINtNt*5which6finder17WhichFindIteratorRNtNt*3sys7RealSysNt*4NoopEE*12kubecred_gke*
      .text*._RINvNt*4core3ptr13drop_in_placeINtNt*6option6OptionINtNt*5alloc3vec3VecNtNt*6string6StringEEE*12kubecred_gke*
      .text*._RINvNt*4core3ptr13drop_in_placeINtNt*6option6OptionINtNt*5alloc5boxed3BoxINtNtNt*4http6header3map4ColdNtNt*5value11HeaderValueEEEE*13kubecred_core*
      .text*._RINvNt*4core3ptr13drop_in_placeINtNt*6option6OptionINtNt*5alloc5boxed3BoxNtNtNtNt*12clap_builder6parser7matches11arg_matches10SubCommandEEE*
      .text*._RINvNt*4core3ptr13drop_in_placeINtNt*6option6OptionINtNtNt*5alloc3vec9into_iter8IntoIterNtNtNt*12clap_builder4util9any_value8AnyValueEEE*8kubecred*
      .text*._RINvNt*4core3ptr13drop_in_placeINtNt*6option6OptionNtNt*12kubecred_aks7request11CertificateEE*
      .text*._RINvNt*4core3ptr13drop_in_placeINtNt*6option6OptionNtNt*12kubecred_eks7request4RoleEE*8kubecred*
      .text*._RINvNt*4core3ptr13drop_in_placeINtNt*6option6OptionNtNt*12kubecred_eks7request7ClusterEE*8kubecred*
      .text*._RINvNt*4core3ptr13drop_in_placeINtNt*6option6OptionNtNt*13kubecred_core7context17ClusterConnectionEE*8kubecred*
      .text*._RINvNt*4core3ptr13drop_in_placeINtNt*6option6OptionNtNt*16kubecred_rancher7address7AddressEE*
      .text*._RINvNt*4core3ptr13drop_in_placeINtNt*6option6OptionNtNt*16kubecred_rancher8cli_user8CliUsersEE*
      .text*._RINvNt*4core3ptr13drop_in_placeINtNt*6option6OptionNtNtNt*12clap_builder6parser6parser10PendingArgEE*
      .text*._RINvNt*4core3ptr13drop_in_placeINtNt*6option6OptionNtNtNt*12clap_builder7builder12value_parser11ValueParserEE*8kubecred*
      .text*._RINvNt*4core3ptr13drop_in_placeINtNt*6option6OptionNtNtNt*13kubecred_core5cache3key5OwnerEE*12kubecred_aks*
      .text*._RINvNt*4core3ptr13drop_in_placeINtNtNt*12clap_builder4util8flat_map7FlatMapNtNt*2id2IdNtNtNtNt*6parser7matches11matched_arg10MatchedArgEE*
      .text*._RINvNt*4core3ptr13drop_in_placeINtNtNt*5alloc3vec5drain5DrainNtNtNt*12clap_builder7builder3arg3ArgEE*8kubecred*
      .text*._RINvNt*4core3ptr13drop_in_placeINtNtNtNt*4iter8adapters7flatten7FlattenINtNtNt*5alloc3vec9into_iter8IntoIterINt*3VecNtNtNt*12clap_builder4util9any_value8AnyVal*
      .text*._RINvNt*4core3ptr13drop_in_placeINtNtNtNt*4iter8adapters7flatten7FlattenINtNtNt*5alloc3vec9into_iter8IntoIterINtNt*6option6OptionNtNtNt*12clap_builder7builder10*
      .text*._RINvNt*4core3ptr13drop_in_placeINtNtNtNt*4iter8adapters7flatten7FlattenINtNtNt*5array4iter8IntoIterINtNt*6option6OptionNtNt*3std4path7PathBufEKj2_EEE*12kubecre*
      .text*._RINvNt*4core3ptr13drop_in_placeINtNtNtNt*4iter8adapters7flatten7FlattenINtNtNt*5array4iter8IntoIterINtNt*6option6OptionNtNt*5alloc6string6StringEKj3_EEE*12kube*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*10serde_json5value5ValueE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*10serde_json5value5ValueE*12kubecred_aks*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*12kubecred_aks11application11ApplicationE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*12kubecred_aks11application16CredentialSourceE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*12kubecred_aks16managed_identity15ManagedIdentityE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*12kubecred_aks6native9NativeAksE*8kubecred*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*12kubecred_aks6target6TargetE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*12kubecred_aks7request11CredentialsE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*12kubecred_aks7request8SettingsE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*12kubecred_aks7request8SettingsE*8kubecred*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*12kubecred_aks9azure_cli8AzureCliE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*12kubecred_eks4keys4KeysE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*12kubecred_eks6config6ConfigE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*12kubecred_eks6source11LocalSourceE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*12kubecred_eks6source6SourceE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*12kubecred_eks7request3EksE*8kubecred*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*12kubecred_eks7request4RoleE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*12kubecred_eks8identity11AwsIdentityE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*12kubecred_gke3adc3AdcE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*12kubecred_gke6gcloud6GcloudE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*12kubecred_gke7request3GkeE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*12kubecred_gke7request3GkeE*8kubecred*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*13kubecred_core4http7ServiceE*12kubecred_aks*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*13kubecred_core4http7ServiceE*12kubecred_eks*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*13kubecred_core5error5ErrorE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*13kubecred_core7context17ClusterConnectionE*16kubecred_rancher*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*13kubecred_oidc6client6ClientE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*13kubecred_oidc6person4UserE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*13kubecred_oidc6verify7AccountE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*13kubecred_oidc7request4OidcE*8kubecred*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*13kubecred_oidc8settings4FlowE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*13kubecred_oidc8settings5LoginE*8kubecred*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*13kubecred_oidc8settings7BrowserE*8kubecred*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*13kubecred_oidc8settings8SettingsE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*13kubecred_oidc8settings8SettingsE*8kubecred*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*16kubecred_rancher10static_key9StaticKeyE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*16kubecred_rancher5login7PurposeE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*16kubecred_rancher5store9StoredKeyE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*16kubecred_rancher7address6TargetE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*16kubecred_rancher7request6SourceE*8kubecred*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*16kubecred_rancher7request7RancherE*8kubecred*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*16kubecred_rancher7sign_in4HeldE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*16kubecred_rancher7sign_in9KeySignInE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*20aws_credential_types16credentials_impl11CredentialsE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNt*4http3uri3UriE*12kubecred_aks*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNt*10serde_core7private7content7ContentE*13kubecred_core*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNt*10serde_core7private7content7ContentE*5serde*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNt*12clap_builder6parser6parser11ParseResultE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNt*12kubecred_aks16managed_identity8endpoint8EndpointE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNt*12kubecred_aks9azure_cli7profile7AccountE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNt*12kubecred_aks9azure_cli7profile7ProfileE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNt*12kubecred_eks6config5files5FilesE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNt*12kubecred_eks6config7profile7ProfileE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNt*12kubecred_gke3adc11credentials11CredentialsE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNt*12kubecred_gke3adc4file15CredentialsFileE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNt*12kubecred_gke3adc6search5FoundE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNt*12kubecred_gke6gcloud10credential10CredentialE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNt*12kubecred_gke6gcloud6config10PropertiesE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNt*12kubecred_gke6gcloud6config6ConfigE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNt*13kubecred_core4http3tls5TrustE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNt*13kubecred_core5cache3key3KeyE*12kubecred_aks*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNt*13kubecred_core7formats3ini3IniE*12kubecred_aks*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNt*13kubecred_oidc6person5store12StoredClientE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNt*13kubecred_oidc6person5store5GrantE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNt*13kubecred_oidc6person5store6SignInE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNt*22aws_smithy_runtime_api6client8identity8IdentityE*12kubecred_eks*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNt*3std2io5error5ErrorE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNt*3std2io5error5ErrorE*13kubecred_core*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNt*4http6header3map9HeaderMapE*13kubecred_core*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNtNt*12clap_builder6parser7matches11arg_matches10ArgMatchesE*8kubecred*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNtNt*12clap_builder6parser7matches11matched_arg10MatchedArgE*
      .text*._RINvNt*4core3ptr13drop_in_placeNtNtNtNt*8kubecred7storage5cache4disk9DiskStoreE*
      .text*._RINvNt*4core3ptr13drop_in_placeSNtNtNt*11aws_sdk_sso5types10__role_info8RoleInfoE*
      .text*._RINvNt*4core3ptr13drop_in_placeSTNtNt*5alloc6string6String*EE*9aws_sigv4*
      .text*._RINvNt*5alloc3str17join_generic_copyehNtNt*6string6StringE*16rusticata_macros*
      .text*._RINvNt*5alloc3str17join_generic_copyehReE*4zbus*
      .text*._RINvNt*5alloc3vec9from_elembE*7similar*
      .text*._RINvNtNt*13kubecred_core5files6stored5parseNtNt*16kubecred_rancher5store4KeysE*
      .text*._RINvNtNt*13kubecred_core5files6stored5parseNtNtNt*13kubecred_oidc6person5store10SignInFileE*
      .text*._RINvNtNt*13kubecred_core7formats4text10parse_jsonINtNtNt*5files6stored9VersionedNtNv*5parse8AnythingEE*
      .text*._RINvNtNt*13kubecred_core7formats4text10parse_jsonNtNtNt*12kubecred_aks9azure_cli7profile4FileE*
      .text*._RINvNtNt*13kubecred_core7formats4text10parse_jsonNtNtNt*12kubecred_gke3adc15service_account6FieldsE*
      .text*._RINvNtNt*3std3sys9backtrace28___rust_begin_short_backtraceFENtNt*7process8ExitCode*E*8kubecred*
      .text*._RINvNtNt*4http6header3map15hash_elem_usingNtNt*4name10HeaderNameE*9aws_sigv4*
      .text*._RINvNtNt*6chrono6format10formatting13write_rfc3339NtNt*5alloc6string6StringE*8kubecred*
      .text*._RINvNtNt*6chrono6format10formatting14write_hundredsNtNt*5alloc6string6StringE*
      .text*._RINvNtNt*6chrono6format4scan15timezone_offsetNv*14colon_or_spaceE*
      .text*._RINvNtNt*6chrono6format5parse14parse_internalINtNtNt*4core5slice4iter4IterNt*4ItemER*E*
      .text*._RINvNtNt*8kubecred9platforms11token_flags11or_variableNtNt*4core4time8DurationE*
      .text*._RINvNtNt*9aws_sigv44sign2v419calculate_signatureAhj20_E*
      .text*._RINvNtNt*9aws_sigv44sign2v428sha256_hex_string_of_displayNtNtNt*12http_request17canonical_request16CanonicalRequestE*
      .text*._RINvNtNtNt*12clap_builder6parser7matches11arg_matches20unwrap_downcast_intoNtNt*5alloc6string6StringE*8kubecred*
      .text*._RINvNtNtNtNt*4core5slice4sort6shared9smallsort11insert_tailNtNtNt*9aws_sigv412http_request17canonical_request19CanonicalHeaderNameNvY*NtNt*3cmp10PartialOrd2ltE*
      .text*._RINvNtNtNtNt*4core5slice4sort6shared9smallsort11insert_tailReNvY*NtNt*3cmp10PartialOrd2ltE*13kubecred_oidc*
      .text*._RINvNtNtNtNt*4core5slice4sort6shared9smallsort11insert_tailTNtNt*5alloc6string6String*ENvY*NtNt*3cmp10PartialOrd2ltE*9aws_sigv4*
      .text*._RINvNtNtNtNt*4core5slice4sort6shared9smallsort11insert_tailTRNtNtNt*3std3ffi6os_str5OsStr*ENCINvMNt*5alloc5sliceS*11sort_by_key*NCNvMNtNt*13kubecred_core6syste*
      .text*._RINvNvMs2_Nt*5alloc7raw_vecINt*11RawVecInnerpE7reserve21do_reserve_and_handleNtNt*5alloc6GlobalE*
      .text*._RINvNvMs2_Nt*5alloc7raw_vecINt*11RawVecInnerpE7reserve21do_reserve_and_handleNtNt*5alloc6GlobalE*11encoding_rs*
      .text*._RINvNvMs2_Nt*5alloc7raw_vecINt*11RawVecInnerpE7reserve21do_reserve_and_handleNtNt*5alloc6GlobalE*12kubecred_eks*
      .text*._RINvNvMs2_Nt*5alloc7raw_vecINt*11RawVecInnerpE7reserve21do_reserve_and_handleNtNt*5alloc6GlobalE*3std*
      .text*._RINvNvMs2_Nt*5alloc7raw_vecINt*11RawVecInnerpE7reserve21do_reserve_and_handleNtNt*5alloc6GlobalE*9addr2line*
      .text*._RINvNvNt*3std2io19default_read_to_end16small_probe_readINt*4TakeNtNt*2fs4FileEE*13kubecred_core*
      .text*._RINvNvNt*3std2io19default_read_to_end16small_probe_readNtNt*2fs4FileE*
      .text*._RINvNvNtNt*6base646engine6Engine6encode5innerNtNt*15general_purpose14GeneralPurposeE*12kubecred_eks*
      .text*._RINvNvXs8_Nt*10serde_json2deINt*9SeqAccesspENtNt*10serde_core2de9SeqAccess17next_element_seed16has_next_elementNtNt*4read9SliceReadE*13kubecred_core*
      .text*._RINvNvXsa_Nt*10serde_json2deINt*9MapAccesspENtNt*10serde_core2de9MapAccess13next_key_seed12has_next_keyNtNt*4read7StrReadE*
      .text*._RINvNvXsa_Nt*10serde_json2deINt*9MapAccesspENtNt*10serde_core2de9MapAccess13next_key_seed12has_next_keyNtNt*4read7StrReadE*12kubecred_eks*
      .text*._RINvNvXsa_Nt*10serde_json2deINt*9MapAccesspENtNt*10serde_core2de9MapAccess13next_key_seed12has_next_keyNtNt*4read9SliceReadE*12kubecred_eks*
      .text*._RINvNvXsa_Nt*10serde_json2deINt*9MapAccesspENtNt*10serde_core2de9MapAccess13next_key_seed12has_next_keyNtNt*4read9SliceReadE*13kubecred_core*
      .text*._RINvXNtNt*10serde_json5value3serNt*5ValueNtNt*10serde_core3ser9Serialize9serializeQINtNt*3ser10SerializerQNtNvXs_*NtNt*4core3fmt7Display3fmt15WriterFormatterEE*
      .text*._RINvXNtNt*5alloc3vec14spec_from_elemNtNtNt*4http6header3map3PosNt*12SpecFromElem9from_elemNtNt*5alloc6GlobalE*5hyper*
      .text*._RINvXNvNtNt*13kubecred_oidc6person5stores5_1__Nt*5GrantNtNt*10serde_core2de11Deserialize11deserializeQINtNt*10serde_json2de12DeserializerNtNt*4read9SliceReadEE*
      .text*._RINvXNvNtNt*13kubecred_oidc6person5stores7_1__Nt*7LastUseNtNt*10serde_core2de11Deserialize11deserializeQINtNt*10serde_json2de12DeserializerNtNt*4read9SliceRead*
      .text*._RINvXNvXNvNtNt*13kubecred_oidc6person5stores5_1__Nt*5GrantNtNt*10serde_core2de11Deserialize11deserializeNt*14___FieldVisitorNt*7Visitor9visit_strNtNt*10serde_j*
      .text*._RINvXNvXNvNtNt*13kubecred_oidc6person5stores7_1__Nt*7LastUseNtNt*10serde_core2de11Deserialize11deserializeNt*14___FieldVisitorNt*7Visitor9visit_strNtNt*10serde*
      .text*._RINvXNvXs7_Nt*10serde_json3rawRNt*8RawValueNtNt*10serde_core2de11Deserialize11deserializeNt*16ReferenceVisitorNt*7Visitor9visit_mapNt*23BorrowedRawDeserializer*
      .text*._RINvXs0_NtNtNt*4core4iter8adapters3mapINt*3MapINtNtNt*5slice4iter4IterNtNt*5alloc6string6StringENvM*6as_strENtNtNt*6traits8iterator8Iterator8try_folduNCINvNv*4*
      .text*._RINvXs0_NtNtNt*4core4iter8adapters3mapINt*3MapINtNtNt*5slice4iter4IterTNtNtNt*12clap_builder7builder3str3StrbEENCNvMs2_Nt*7commandNt*7Command15get_all_aliases0*
      .text*._RINvXs0_NtNtNt*4core4iter8adapters3mapINt*3MapINtNtNt*5slice4iter4IterTNtNtNt*3std3ffi6os_str8OsString*EENCNvMNtNt*13kubecred_core6system3envNt*3Env4vars0ENtNt*
      .text*._RINvXs1_*3hexAhj20_Nt*5ToHex10encode_hexNtNt*5alloc6string6StringE*9aws_sigv4*
      .text*._RINvXs1_NtNt*6chrono8datetime5serdeINt*8DateTimeNtNtNt*6offset3utc3UtcENtNt*10serde_core2de11Deserialize11deserializeQINtNt*10serde_json2de12DeserializerNtNt*4*
      .text*._RINvXs2J_NtNt*4core5slice4iterINt*4IterReENtNtNtNt*4iter6traits8iterator8Iterator3anyNCNvMs0_Nt*12kubecred_eks5chainNt*8Resolver12profile_keyss1_0E*
      .text*._RINvXs3_Nt*10serde_core2deINtNt*4core6marker11PhantomDataINtNt*6option6OptionINtNt*6chrono8datetime8DateTimeNtNtNt*6offset3utc3UtcEEENt*15DeserializeSeed11dese*
      .text*._RINvXs3_Nt*10serde_core2deINtNt*4core6marker11PhantomDataINtNt*6option6OptionNtNt*13kubecred_core6secret6SecretEENt*15DeserializeSeed11deserializeQINtNt*10serd*
      .text*._RINvXs3_Nt*10serde_core2deINtNt*4core6marker11PhantomDataNtNt*12kubecred_eks4keys4KeysENt*15DeserializeSeed11deserializeQINtNt*10serde_json2de12DeserializerNtN*
      .text*._RINvXs3_Nt*10serde_core2deINtNt*4core6marker11PhantomDataNtNtNt*13kubecred_core4time5clock6UptimeENt*15DeserializeSeed11deserializeQINtNt*10serde_json2de12Dese*
      .text*._RINvXs3_Nt*10serde_core2deINtNt*4core6marker11PhantomDataRNtNt*10serde_json3raw8RawValueENt*15DeserializeSeed11deserializeQINtNt*2de12DeserializerNtNt*4read9Sl*
      .text*._RINvXs3_Nt*10serde_core2deINtNt*4core6marker11PhantomDatamENt*15DeserializeSeed11deserializeQINtNt*10serde_json2de12DeserializerNtNt*4read9SliceReadEE*12kubecr*
      .text*._RINvXs3_Nt*10serde_core2deINtNt*4core6marker11PhantomDatayENt*15DeserializeSeed11deserializeQINtNt*10serde_json2de12DeserializerNtNt*4read7StrReadEE*12kubecred*
      .text*._RINvXs4_NtNt*10serde_core2de5implsNt*13StringVisitorNt*7Visitor9visit_strNtNt*10serde_json5error5ErrorE*
      .text*._RINvXs5_Nt*5alloc6stringNt*6StringINtNtNtNt*4core4iter6traits7collect12FromIteratorcE9from_iterNt*3hex15BytesToHexCharsE*12kubecred_eks*
      .text*._RINvXs6_Nt*10serde_json2deQINt*12DeserializerNtNt*4read7StrReadENtNt*10serde_core2de12Deserializer15deserialize_anyNtNvXNtNt*5value2deNt*5ValueNt*11Deserialize*
      .text*._RINvXs6_Nt*10serde_json2deQINt*12DeserializerNtNt*4read7StrReadENtNt*10serde_core2de12Deserializer15deserialize_strNtNt*5impls13StringVisitorE*13kubecred_core*
      .text*._RINvXs6_Nt*10serde_json2deQINt*12DeserializerNtNt*4read7StrReadENtNt*10serde_core2de12Deserializer16deserialize_unitNtNt*5impls11UnitVisitorE*16kubecred_ranche*
      .text*._RINvXs6_Nt*10serde_json2deQINt*12DeserializerNtNt*4read7StrReadENtNt*10serde_core2de12Deserializer18deserialize_structNtNvXNvNt*12kubecred_aks6targets_1__Nt*11*
      .text*._RINvXs6_Nt*10serde_json2deQINt*12DeserializerNtNt*4read7StrReadENtNt*10serde_core2de12Deserializer18deserialize_structNtNvXNvNtNt*13kubecred_core4time5clocks_1*
      .text*._RINvXs6_Nt*10serde_json2deQINt*12DeserializerNtNt*4read9SliceReadENtNt*10serde_core2de12Deserializer15deserialize_anyNtNtNtNt*5serde7private2de7content14Conten*
      .text*._RINvXs6_Nt*10serde_json2deQINt*12DeserializerNtNt*4read9SliceReadENtNt*10serde_core2de12Deserializer15deserialize_seqINtNvXsh_Nt*5implsINtNt*5alloc3vec3VecpENt*
      .text*._RINvXs6_Nt*10serde_json2deQINt*12DeserializerNtNt*4read9SliceReadENtNt*10serde_core2de12Deserializer15deserialize_strNtNt*5impls13StringVisitorE*13kubecred_cor*
      .text*._RINvXs6_Nt*10serde_json2deQINt*12DeserializerNtNt*4read9SliceReadENtNt*10serde_core2de12Deserializer16deserialize_boolNtNt*5impls11BoolVisitorE*13kubecred_core*
      .text*._RINvXs6_Nt*10serde_json2deQINt*12DeserializerNtNt*4read9SliceReadENtNt*10serde_core2de12Deserializer18deserialize_stringNtNt*5impls13StringVisitorE*12kubecred_*
      .text*._RINvXs6_Nt*10serde_json2deQINt*12DeserializerNtNt*4read9SliceReadENtNt*10serde_core2de12Deserializer18deserialize_structNtNvXNvNtNt*12kubecred_aks9azure_cli7pr*
      .text*._RINvXs6_Nt*10serde_json2deQINt*12DeserializerNtNt*4read9SliceReadENtNt*10serde_core2de12Deserializer18deserialize_structNtNvXNvNtNt*13kubecred_oidc6person5stor*
      .text*._RINvXs6_NtNt*10serde_core2de5implsNtNt*5alloc6string6StringNt*11Deserialize11deserializeQINtNt*10serde_json2de12DeserializerNtNt*4read7StrReadEE*12kubecred_eks*
      .text*._RINvXs8_Nt*10serde_json2deINt*9SeqAccessNtNt*4read9SliceReadENtNt*10serde_core2de9SeqAccess17next_element_seedINtNt*4core6marker11PhantomDataNtNt*5alloc6string*
      .text*._RINvXs_NtNt*6chrono8datetime5serdeNt*15DateTimeVisitorNtNt*10serde_core2de7Visitor9visit_strNtNt*10serde_json5error5ErrorE*13kubecred_core*
      .text*._RINvXs_NtNtNt*4core4iter8adapters6copiedINt*6CopiedINtNtNt*5slice4iter4IterTRe*EEENtNtNt*6traits8iterator8Iterator8try_folduNCINvNv*4find5check*QNCNvMs_NtNt*13*
      .text*._RINvXsa_Nt*10serde_json2deINt*9MapAccessNtNt*4read7StrReadENtNt*10serde_core2de9MapAccess13next_key_seedINtNt*4core6marker11PhantomDataNtNvXNvNtNt*13kubecred_c*
      .text*._RINvXsa_Nt*10serde_json2deINt*9MapAccessNtNt*4read7StrReadENtNt*10serde_core2de9MapAccess15next_value_seedINtNt*4core6marker11PhantomDataINtNt*6chrono8datetime*
      .text*._RINvXsa_Nt*10serde_json2deINt*9MapAccessNtNt*4read7StrReadENtNt*10serde_core2de9MapAccess15next_value_seedINtNt*4core6marker11PhantomDataINtNt*6option6OptionIN*
      .text*._RINvXsa_Nt*10serde_json2deINt*9MapAccessNtNt*4read7StrReadENtNt*10serde_core2de9MapAccess15next_value_seedINtNt*4core6marker11PhantomDataINtNt*6option6OptionNt*
      .text*._RINvXsa_Nt*10serde_json2deINt*9MapAccessNtNt*4read7StrReadENtNt*10serde_core2de9MapAccess15next_value_seedINtNt*4core6marker11PhantomDataNtNt*5alloc6string6Str*
      .text*._RINvXsa_Nt*10serde_json2deINt*9MapAccessNtNt*4read7StrReadENtNt*10serde_core2de9MapAccess15next_value_seedINtNt*4core6marker11PhantomDataNtNt*5value5ValueEE*
      .text*._RINvXsa_Nt*10serde_json2deINt*9MapAccessNtNt*4read7StrReadENtNt*10serde_core2de9MapAccess15next_value_seedINtNt*4core6marker11PhantomDataNtNtNt*13kubecred_core*
      .text*._RINvXsa_Nt*10serde_json2deINt*9MapAccessNtNt*4read9SliceReadENtNt*10serde_core2de9MapAccess15next_value_seedINtNt*4core6marker11PhantomDataINtNt*5alloc3vec3Vec*
      .text*._RINvXsa_Nt*10serde_json2deINt*9MapAccessNtNt*4read9SliceReadENtNt*10serde_core2de9MapAccess15next_value_seedINtNt*4core6marker11PhantomDataINtNt*6option6Option*
      .text*._RINvXsa_Nt*10serde_json2deINt*9MapAccessNtNt*4read9SliceReadENtNt*10serde_core2de9MapAccess15next_value_seedINtNt*4core6marker11PhantomDataNtNt*13kubecred_core*
      .text*._RINvXsa_Nt*10serde_json2deINt*9MapAccessNtNt*4read9SliceReadENtNt*10serde_core2de9MapAccess15next_value_seedINtNt*4core6marker11PhantomDataNtNt*5alloc6string6S*
      .text*._RINvXsa_Nt*10serde_json2deINt*9MapAccessNtNt*4read9SliceReadENtNt*10serde_core2de9MapAccess15next_value_seedINtNt*4core6marker11PhantomDataRNtNt*3raw8RawValueE*
      .text*._RINvXsa_Nt*10serde_json2deINt*9MapAccessNtNt*4read9SliceReadENtNt*10serde_core2de9MapAccess15next_value_seedINtNt*4core6marker11PhantomDatabEE*13kubecred_core*
      .text*._RINvXsa_Nt*10serde_json2deINt*9MapAccessNtNt*4read9SliceReadENtNt*10serde_core2de9MapAccess15next_value_seedINtNt*4core6marker11PhantomDatamEE*13kubecred_core*
      .text*._RINvXsa_Nt*10serde_json2deINt*9MapAccessNtNt*4read9SliceReadENtNt*10serde_core2de9MapAccess15next_value_seedNtNtNtNt*5serde7private2de7content14ContentVisitorE*
      .text*._RINvXsd_Nt*5alloc6stringNt*6StringINtNtNtNt*4core4iter6traits7collect6ExtendcE6extendNt*3hex15BytesToHexCharsE*12p12_keystore*
      .text*._RINvXse_NtNt*10serde_core2de5implsINtNt*4core6option6OptionINtNt*6chrono8datetime8DateTimeNtNtNt*6offset3utc3UtcEENt*11Deserialize11deserializeQINtNt*10serde_j*
      .text*._RINvXse_NtNt*10serde_core2de5implsINtNt*4core6option6OptionNtNt*12kubecred_aks3pop6PopKeyENt*11Deserialize11deserializeQINtNt*10serde_json2de12DeserializerNtNt*
      .text*._RINvXse_NtNt*10serde_core2de5implsINtNt*4core6option6OptionNtNt*13kubecred_oidc6verify7AccountENt*11Deserialize11deserializeQINtNt*10serde_json2de12Deserialize*
      .text*._RINvXse_NtNt*10serde_core2de5implsINtNt*4core6option6OptionNtNt*5alloc6string6StringENt*11Deserialize11deserializeQINtNt*10serde_json2de12DeserializerNtNt*4rea*
      .text*._RINvXse_NtNt*10serde_core2de5implsINtNt*4core6option6OptionNtNtNt*13kubecred_core5cache3key5OwnerENt*11Deserialize11deserializeQINtNt*10serde_json2de12Deserial*
      .text*._RINvXsl_NtNt*10serde_json5value2deNt*13KeyClassifierNtNt*10serde_core2de7Visitor9visit_strNtNt*5error5ErrorE*
      .text*._RINvXsu_*7secrecyINt*9SecretBoxeENtNt*10serde_core2de11Deserialize11deserializeQINtNt*10serde_json2de12DeserializerNtNt*4read7StrReadEE*12kubecred_aks*
      .text*._RINvXsu_*7secrecyINt*9SecretBoxeENtNt*10serde_core2de11Deserialize11deserializeQINtNt*10serde_json2de12DeserializerNtNt*4read9SliceReadEE*12kubecred_gke*
      .text*._RINvYINtNt*10serde_json2de9MapAccessNtNt*4read7StrReadENtNt*10serde_core2de9MapAccess8next_keyNtNvXNvNtNt*13kubecred_core5cache5entrys1_1__INt*5EntrypENt*11Des*
      .text*._RINvYINtNtNtNt*12clap_builder6parser7matches11arg_matches6ValuesNtNt*5alloc6string6StringENtNtNtNt*4core4iter6traits8iterator8Iterator7collectINtNt*3vec3Vec*EE*
      .text*._RINvYNtNtNt*3std4hash6random11RandomStateNtNt*4core4hash11BuildHasher8hash_oneRRNtNt*5alloc6string6StringE*8kubecred*
      .text*._RINvYNtNtNt*4core3str4iter5CharsNtNtNtNt*4iter6traits8iterator8Iterator8try_folduNCINvNv*3all5checkcNCNvMs2_Nt*12kubecred_eks7requestNt*4Role7problem0E0INtNtNt*
      .text*._RNCINvMs0_NtNt*3std4sync4onceNt*4Once15call_once_forceNCINvMNt*9once_lockINt*8OnceLockINtNt*14reentrant_lock13ReentrantLockINtNt*4core4cell7RefCellINtNtNtNt*2i*
      .text*._RNCINvMs0_NtNt*3std4sync4onceNt*4Once15call_once_forceNCINvMNt*9once_lockINt*8OnceLockNtNt*5alloc6string6StringE10initializeNCINv*11get_or_initNCNvXs1_NtNtNt*8*
      .text*._RNCINvMs0_NtNt*3std4sync4onceNt*4Once15call_once_forceNCINvMNt*9once_lockINt*8OnceLockNtNt*5alloc6string6StringE10initializeNCINv*11get_or_initNCNvXs2_NtNtNt*8*
      .text*._RNCINvMs0_NtNt*3std4sync4onceNt*4Once9call_onceNCNvNt*2rt7cleanup0E0*
      .text*._RNCINvNt*12kubecred_eks8identity15check_partitionINtNtNtNt*4core4iter8adapters5chain5ChainINtNt*6option8IntoIterRNtNt*7request4RoleEINtNtNt*5slice4iter4Iter*EE*
      .text*._RNCNvMNt*12kubecred_eks5chainNt*5Chain10of_request0*
      .text*._RNCNvMNt*12kubecred_eks6configNt*6Config7profiles0_0*
      .text*._RNCNvMNt*12kubecred_eks8identityNt*11AwsIdentity10sign_token0*
      .text*._RNCNvMNt*12kubecred_eks8identityNt*11AwsIdentity7resolve0*
      .text*._RNCNvMNtNt*12kubecred_aks6native9variablesNt*9Variables14for_a_workload0*
      .text*._RNCNvMNtNt*12kubecred_aks6native9variablesNt*9Variables14for_a_workloads0_0*
      .text*._RNCNvMNtNt*12kubecred_aks6native9variablesNt*9Variables14for_a_workloads1_0*
      .text*._RNCNvMNtNt*12kubecred_aks6native9variablesNt*9Variables14for_a_workloads2_0*
      .text*._RNCNvMNtNt*12kubecred_aks6native9variablesNt*9Variables14for_a_workloads_0*
      .text*._RNCNvMNtNt*12kubecred_eks5chain2goNt*8Resolver16go_profile_chain0*
      .text*._RNCNvMNtNt*12kubecred_gke6gcloud6configNt*6Config4reads3_0*
      .text*._RNCNvMNtNt*6chrono6format6parsedNt*6Parsed13to_naive_dates0_0*
      .text*._RNCNvMNtNtNt*8kubecred9platforms3aks9kubeloginNt*4Args12into_request0*
      .text*._RNCNvMNtNtNt*8kubecred9platforms3aks9kubeloginNt*4Args12into_requests_0*
      .text*._RNCNvMs0_NtNt*12kubecred_aks9azure_cli7profileNt*7Profile4read0*
      .text*._RNCNvMs_Nt*12kubecred_aks6nativeNt*9NativeAks6chooses_0*
      .text*._RNCNvNt*12kubecred_eks6region10configured0*
      .text*._RNCNvNtNt*12kubecred_gke6gcloud6config12find_program0*
      .text*._RNCNvNtNt*4core3str7pattern13simd_containss0_0*12kubecred_aks*
      .text*._RNCNvNtNtNt*3std3sys3env4unix6getenv0*
      .text*._RNSINvNtNtNt*12clap_builder6parser7matches11arg_matches20unwrap_downcast_intoNtNt*5alloc6string6StringE5reify*8kubecred*
      .text*._RNv*15form_urlencoded17decode_utf8_lossy*
      .text*._RNv*15form_urlencoded6decode*
      .text*._RNv*7___rustc12___rust_alloc*
      .text*._RNv*7___rustc14___rust_realloc*
      .text*._RNv*7___rustc19___rust_alloc_zeroed*
      .text*._RNv*8kubecred4main*
      .text*._RNvM*11encoding_rsNt*8Encoding27decode_without_bom_handling*
      .text*._RNvM*3urlNt*12ParseOptions5parse*
      .text*._RNvMNt*10serde_json3rawNt*8RawValue13from_borrowed*
      .text*._RNvMNt*12kubecred_aks11applicationNt*16CredentialSource11has_expired*
      .text*._RNvMNt*12kubecred_aks5cloudNt*5Cloud9authority*
      .text*._RNvMNt*12kubecred_eks3sdkNt*8Endpoint6add_to*
      .text*._RNvMNt*12kubecred_eks3sdkNt*8Endpoint7resolve*
      .text*._RNvMNt*12kubecred_eks3stsNt*3Sts6add_to*
      .text*._RNvMNt*12kubecred_eks4keysNt*4Keys3new*
      .text*._RNvMNt*12kubecred_eks4keysNt*4Keys6add_to*
      .text*._RNvMNt*12kubecred_eks4keysNt*4Keys7for_sdk*
      .text*._RNvMNt*12kubecred_eks6configNt*6Config16required_profile*
      .text*._RNvMNt*12kubecred_eks6configNt*6Config16selected_profile*
      .text*._RNvMNt*12kubecred_eks6configNt*6Config5parse*
      .text*._RNvMNt*12kubecred_eks6configNt*6Config7profile*
      .text*._RNvMNt*12kubecred_eks6regionNt*6Region8sts_host*
      .text*._RNvMNt*12kubecred_eks6regionNt*6Region9partition*
      .text*._RNvMNt*12kubecred_eks8identityNt*11AwsIdentity10sign_token*
      .text*._RNvMNt*12kubecred_eks8identityNt*11AwsIdentity6mfa_id*
      .text*._RNvMNt*12kubecred_eks8identityNt*11AwsIdentity7resolve*
      .text*._RNvMNt*12kubecred_eks8identityNt*11AwsIdentity8sessions*
      .text*._RNvMNt*12kubecred_eks8sessionsNt*8Sessions11credentials*
      .text*._RNvMNt*12kubecred_eks8sessionsNt*8Sessions3key*
      .text*._RNvMNt*12kubecred_eks8sessionsNt*8Sessions7session*
      .text*._RNvMNt*12kubecred_gke3adcNt*3Adc3new*
      .text*._RNvMNt*12kubecred_gke6gcloudNt*6Gcloud10properties*
      .text*._RNvMNt*12kubecred_gke6gcloudNt*6Gcloud3key*
      .text*._RNvMNt*12kubecred_gke6gcloudNt*6Gcloud5flags*
      .text*._RNvMNt*12kubecred_gke6gcloudNt*6Gcloud7resolve*
      .text*._RNvMNt*12kubecred_gke7requestNt*3Gke6source*
      .text*._RNvMNt*12kubecred_gke7sign_inNt*4Kind5owner*
      .text*._RNvMNt*13kubecred_core7contextNt*7Context3new*
      .text*._RNvMNt*13kubecred_core7contextNt*7Context6within*
      .text*._RNvMNt*13kubecred_core8providerINt*8ExpiringNtNt*6secret6SecretE18with_safety_margin*12kubecred_aks*
      .text*._RNvMNt*13kubecred_oidc6clientNt*6Client3key*
      .text*._RNvMNt*13kubecred_oidc6personNt*4User14stored_sign_in*
      .text*._RNvMNt*13kubecred_oidc6personNt*4User3key*
      .text*._RNvMNt*13kubecred_oidc6personNt*4User8token_of*
      .text*._RNvMNt*13kubecred_oidc7requestNt*4Oidc4read*
      .text*._RNvMNt*15aws_smithy_http12query_writerNt*11QueryWriter14insert_encoded*
      .text*._RNvMNt*15aws_smithy_http12query_writerNt*11QueryWriter3new*
      .text*._RNvMNt*15aws_smithy_http12query_writerNt*11QueryWriter9build_uri*
      .text*._RNvMNt*16kubecred_rancher7api_keyNt*6ApiKey5parse*
      .text*._RNvMNt*16kubecred_rancher7sign_inNt*9KeySignIn11for_cluster*
      .text*._RNvMNt*16kubecred_rancher7sign_inNt*9KeySignIn3key*
      .text*._RNvMNt*3std4timeNt*7Instant7elapsed*
      .text*._RNvMNt*3url6originNt*6Origin19ascii_serialization*
      .text*._RNvMNt*4http3uriNt*3Uri10from_parts*
      .text*._RNvMNt*4http3uriNt*3Uri11from_shared*
      .text*._RNvMNt*4ring6digestNt*12BlockContext10try_finish*
      .text*._RNvMNt*5alloc6stringNt*6String15from_utf8_lossy*
      .text*._RNvMNt*5bytes5bytesNt*5Bytes15copy_from_slice*
      .text*._RNvMNt*5bytes5bytesNt*5Bytes8split_to*
      .text*._RNvMNt*6rustix4weakINt*4WeakFUKCyEONtNt*4core3ffi6c_voidE10initialize*
      .text*._RNvMNtNt*12clap_builder4util8flat_mapINt*7FlatMapNtNt*9any_value10AnyValueIdNt*8AnyValueE6insert*
      .text*._RNvMNtNt*12clap_builder6parser11arg_matcherNt*10ArgMatcher10add_val_to*
      .text*._RNvMNtNt*12clap_builder6parser11arg_matcherNt*10ArgMatcher10subcommand*
      .text*._RNvMNtNt*12clap_builder6parser11arg_matcherNt*10ArgMatcher21fill_in_global_values*
      .text*._RNvMNtNt*12clap_builder6parser11arg_matcherNt*10ArgMatcher5entry*
      .text*._RNvMNtNt*12clap_builder6parser11arg_matcherNt*10ArgMatcher6remove*
      .text*._RNvMNtNt*12clap_builder6parser11arg_matcherNt*10ArgMatcher7get_mut*
      .text*._RNvMNtNt*12clap_builder6parser11arg_matcherNt*10ArgMatcher8contains*
      .text*._RNvMNtNt*12clap_builder6parser9validatorNt*9Validator18validate_conflicts*
      .text*._RNvMNtNt*12clap_builder7builder6os_strNt*5OsStr12to_os_string*
      .text*._RNvMNtNt*12clap_builder7builder7commandNt*7Command12arg_internal*
      .text*._RNvMNtNt*12clap_builder7builder7commandNt*7Command19subcommand_internal*
      .text*._RNvMNtNt*12kubecred_aks6native9variablesNt*9Variables5azure*
      .text*._RNvMNtNt*12kubecred_eks5chain2goNt*8Resolver12with_role_of*
      .text*._RNvMNtNt*12kubecred_eks5chain2goNt*8Resolver16go_profile_chain*
      .text*._RNvMNtNt*12kubecred_eks5chain3cliNt*8Resolver10as_the_cli*
      .text*._RNvMNtNt*12kubecred_eks5chain3cliNt*8Resolver14cli_role_chain*
      .text*._RNvMNtNt*12kubecred_eks5chain3cliNt*8Resolver18cli_profile_source*
      .text*._RNvMNtNt*12kubecred_eks6config5filesNt*5Files4read*
      .text*._RNvMNtNt*12kubecred_eks6config7profileNt*7Profile3new*
      .text*._RNvMNtNt*12kubecred_eks6config7profileNt*7Profile6get_in*
      .text*._RNvMNtNt*12kubecred_eks6config7profileNt*7Profile6switch*
      .text*._RNvMNtNt*12kubecred_eks6config7profileNt*7Profile7require*
      .text*._RNvMNtNt*12kubecred_eks6config7profileNt*7Profile8attempts*
      .text*._RNvMNtNt*12kubecred_gke3adc11credentialsNt*11Credentials10is_visible*
      .text*._RNvMNtNt*12kubecred_gke3adc11credentialsNt*11Credentials4name*
      .text*._RNvMNtNt*12kubecred_gke3adc11credentialsNt*11Credentials6add_to*
      .text*._RNvMNtNt*12kubecred_gke3adc4fileNt*15CredentialsFile11credentials*
      .text*._RNvMNtNt*12kubecred_gke3adc4fileNt*15CredentialsFile3url*
      .text*._RNvMNtNt*12kubecred_gke3adc4fileNt*15CredentialsFile4read*
      .text*._RNvMNtNt*12kubecred_gke3adc4fileNt*15CredentialsFile5parse*
      .text*._RNvMNtNt*12kubecred_gke3adc4fileNt*15CredentialsFile9token_url*
      .text*._RNvMNtNt*12kubecred_gke3adc6searchNt*5Found12in_variables*
      .text*._RNvMNtNt*12kubecred_gke3adc6searchNt*5Found7in_file*
      .text*._RNvMNtNt*12kubecred_gke3adc6searchNt*5Found7sign_in*
      .text*._RNvMNtNt*12kubecred_gke6gcloud10credentialNt*10Credential4name*
      .text*._RNvMNtNt*12kubecred_gke6gcloud10credentialNt*10Credential6chosen*
      .text*._RNvMNtNt*12kubecred_gke6gcloud6configNt*6Config13impersonation*
      .text*._RNvMNtNt*12kubecred_gke6gcloud6configNt*6Config16saved_credential*
      .text*._RNvMNtNt*12kubecred_gke6gcloud6configNt*6Config4read*
      .text*._RNvMNtNt*13kubecred_core4time8deadlineNt*8Deadline3new*
      .text*._RNvMNtNt*13kubecred_core4time8deadlineNt*8Deadline7at_most*
      .text*._RNvMNtNt*13kubecred_core4time8deadlineNt*8Deadline9remaining*
      .text*._RNvMNtNt*13kubecred_core5cache3keyNt*5KeyId9hash_with*
      .text*._RNvMNtNt*13kubecred_core5cache5entryINt*5EntryNtNt*12kubecred_aks6target11AccessTokenE10into_value*
      .text*._RNvMNtNt*13kubecred_core5cache5entryINt*5EntryNtNt*12kubecred_aks6target11AccessTokenE7problem*
      .text*._RNvMNtNt*13kubecred_core5cache5entryINt*5EntryNtNt*12kubecred_eks4keys4KeysE10into_value*
      .text*._RNvMNtNt*13kubecred_core5cache5entryINt*5EntryNtNt*12kubecred_eks4keys4KeysE7problem*
      .text*._RNvMNtNt*13kubecred_core5cache5entryINt*5EntryNtNvMNt*6lookupNtNt*7context7Context12cached_token6StoredE10into_value*12kubecred_aks*
      .text*._RNvMNtNt*13kubecred_core5cache5entryINt*5EntryNtNvMNt*6lookupNtNt*7context7Context12cached_token6StoredE7problem*12kubecred_aks*
      .text*._RNvMNtNt*13kubecred_core5cache5entryINt*5EntryuE10into_value*16kubecred_rancher*
      .text*._RNvMNtNt*13kubecred_core5cache5entryINt*5EntryuE7problem*16kubecred_rancher*
      .text*._RNvMNtNt*13kubecred_core5files4readNtNt*7context7Context16read_text_within*
      .text*._RNvMNtNt*13kubecred_core5files4readNtNt*7context7Context17read_bytes_within*
      .text*._RNvMNtNt*13kubecred_core5files4readNtNt*7context7Context20read_text_if_present*
      .text*._RNvMNtNt*13kubecred_core5files4readNtNt*7context7Context21read_bytes_if_present*
      .text*._RNvMNtNt*13kubecred_core6system3envNt*3Env11expand_home*
      .text*._RNvMNtNt*13kubecred_core6system3envNt*3Env3get*
      .text*._RNvMNtNt*13kubecred_core6system3envNt*3Env3raw*
      .text*._RNvMNtNt*13kubecred_core6system3envNt*3Env5exact*
      .text*._RNvMNtNt*13kubecred_core6system3envNt*3Env5first*
      .text*._RNvMNtNt*13kubecred_core6system3envNt*3Env6secret*
      .text*._RNvMNtNt*13kubecred_core6system3envNt*3Env6switch*
      .text*._RNvMNtNt*13kubecred_core6system3envNt*3Env7is_true*
      .text*._RNvMNtNt*13kubecred_core6system3envNt*3Env8password*
      .text*._RNvMNtNt*13kubecred_core7formats3iniNt*3Ini5parse*
      .text*._RNvMNtNt*13kubecred_core7formats3iniNt*3Ini5parse.5186*
      .text*._RNvMNtNt*13kubecred_core7formats3iniNt*3Ini7section*
      .text*._RNvMNtNt*13kubecred_core7formats4sizeNt*4Size10check_json*
      .text*._RNvMNtNt*4http3uri4pathNt*12PathAndQuery11from_shared*
      .text*._RNvMNtNt*4http3uri9authorityNt*9Authority4port*
      .text*._RNvMNtNt*6chrono5naive4dateNt*9NaiveDate12from_ymd_opt*
      .text*._RNvMNtNt*6chrono5naive4dateNt*9NaiveDate16num_days_from_ce*
      .text*._RNvMNtNt*6chrono5naive4dateNt*9NaiveDate25from_num_days_from_ce_opt*
      .text*._RNvMNtNt*6chrono5naive4dateNt*9NaiveDate8add_days*
      .text*._RNvMNtNt*6chrono5naive4timeNt*9NaiveTime22overflowing_add_signed*
      .text*._RNvMNtNt*6chrono5naive7isoweekNt*7IsoWeek8from_yof*
      .text*._RNvMNtNt*6chrono5naive8datetimeNt*13NaiveDateTime18checked_add_offset*
      .text*._RNvMNtNt*6chrono5naive8datetimeNt*13NaiveDateTime18checked_add_signed*
      .text*._RNvMNtNt*6chrono5naive8datetimeNt*13NaiveDateTime18checked_sub_offset*
      .text*._RNvMNtNt*6chrono5naive8datetimeNt*13NaiveDateTime18checked_sub_signed*
      .text*._RNvMNtNt*6chrono5naive8datetimeNt*13NaiveDateTime21signed_duration_since*
      .text*._RNvMNtNt*6chrono6format6parsedNt*6Parsed10set_minute*
      .text*._RNvMNtNt*6chrono6format6parsedNt*6Parsed10set_second*
      .text*._RNvMNtNt*6chrono6format6parsedNt*6Parsed11to_datetime*
      .text*._RNvMNtNt*6chrono6format6parsedNt*6Parsed13to_naive_date*
      .text*._RNvMNtNt*6chrono6format6parsedNt*6Parsed13to_naive_time*
      .text*._RNvMNtNt*6chrono6format6parsedNt*6Parsed29to_naive_datetime_with_offset*
      .text*._RNvMNtNt*6chrono6format6parsedNt*6Parsed7set_day*
      .text*._RNvMNtNt*6chrono6format6parsedNt*6Parsed8set_hour*
      .text*._RNvMNtNt*6chrono6format6parsedNt*6Parsed8set_year*
      .text*._RNvMNtNt*6chrono6format6parsedNt*6Parsed9set_month*
      .text*._RNvMNtNt*8kubecred7formats15exec_credentialNt*10ApiVersion9full_name*
      .text*._RNvMNtNt*8kubecred9platforms11token_flagsNt*9WaitFlags7resolve*
      .text*._RNvMNtNt*9aws_sigv46crypto15rustcrypto_implNt*10HmacSha2563new*
      .text*._RNvMNtNt*9aws_sigv46crypto15rustcrypto_implNt*10HmacSha2566update*
      .text*._RNvMNtNt*9aws_sigv46crypto15rustcrypto_implNt*10HmacSha2568finalize*
      .text*._RNvMNtNtNt*12clap_builder6parser7matches11matched_argNt*10MatchedArg13infer_type_id*
      .text*._RNvMNtNtNt*12clap_builder6parser7matches11matched_argNt*10MatchedArg13new_val_group*
      .text*._RNvMNtNtNt*12clap_builder6parser7matches11matched_argNt*10MatchedArg14check_explicit*
      .text*._RNvMNtNtNt*12clap_builder6parser7matches11matched_argNt*10MatchedArg17into_vals_flatten*
      .text*._RNvMNtNtNt*8kubecred7storage5cache4diskNt*9DiskStore9directory*
      .text*._RNvMNtNtNt*8kubecred7storage5cache5filesNt*4Kind4path*
      .text*._RNvMNtNtNt*8kubecred9platforms3aks9overridesNt*9Overrides4pick*
      .text*._RNvMNtNtNt*8kubecred9platforms3gke11auth_pluginNt*11PluginFlags8apply_to*
      .text*._RNvMNtNtNt*8kubecred9platforms4oidc6nativeNt*4Args19refuse_unused_flags*
      .text*._RNvMNtNtNt*8kubecred9platforms4oidc6nativeNt*4Args6issued*
      .text*._RNvMNtNtNt*8kubecred9platforms4oidc6nativeNt*4Args9authority*
      .text*._RNvMNtNtNtNt*3std3sys3pal4unix4timeNt*8Timespec12sub_timespec*
      .text*._RNvMNtNtNtNt*3std3sys3pal4unix4timeNt*8Timespec3now*
      .text*._RNvMNtNtNtNt*6memchr4arch6x86_644avx26memchrNt*3One13find_raw_avx2*
      .text*._RNvMNtNtNtNt*6memchr4arch6x86_644avx26memchrNt*3One8find_raw*
      .text*._RNvMs0_Nt*10serde_json5valueNt*5Value7pointer*
      .text*._RNvMs0_Nt*12kubecred_eks5chainNt*8Resolver12profile_keys*
      .text*._RNvMs0_Nt*12kubecred_eks5chainNt*8Resolver14source_profile*
      .text*._RNvMs0_Nt*12kubecred_eks5chainNt*8Resolver16environment_keys*
      .text*._RNvMs0_Nt*12kubecred_eks5chainNt*8Resolver4role*
      .text*._RNvMs0_Nt*12kubecred_eks6sourceNt*11LocalSource6add_to*
      .text*._RNvMs0_Nt*16kubecred_rancher3apiNt*3Api3new*
      .text*._RNvMs0_Nt*4ring6digestNt*7Context10try_finish*
      .text*._RNvMs0_Nt*4ring6digestNt*7Context6finish*
      .text*._RNvMs0_Nt*4ring6digestNt*7Context6update*
      .text*._RNvMs0_Nt*5which6finderINt*17WhichFindIteratorRNtNt*3sys7RealSysNt*4NoopE9new_paths*12kubecred_gke*
      .text*._RNvMs0_NtNt*12clap_builder4util8flat_mapINt*5EntryNtNt*2id2IdNtNtNtNt*6parser7matches11matched_arg10MatchedArgE9or_insert*
      .text*._RNvMs0_NtNt*12kubecred_aks9azure_cli7profileNt*7Profile4read*
      .text*._RNvMs0_NtNt*13kubecred_core5cache3keyNt*3Key8owned_by*
      .text*._RNvMs0_NtNt*4http6header3mapINt*9HeaderMapNtNtNtNt*22aws_smithy_runtime_api4http7headers12header_value11HeaderValueE8try_grow*
      .text*._RNvMs0_NtNt*4http6header3mapNt*9HeaderMap10value_iter*9aws_sigv4*
      .text*._RNvMs0_NtNt*4http6header3mapNt*9HeaderMap15try_reserve_one*22aws_smithy_runtime_api*
      .text*._RNvMs0_NtNt*8kubecred7formats15exec_credentialNt*8ExecInfo4read*
      .text*._RNvMs0_NtNt*8kubecred9platforms11token_flagsNt*10TokenFlags7resolve*
      .text*._RNvMs0_NtNtNtNt*3std3sys4sync4once5futexNt*4Once4call*
      .text*._RNvMs16_Nt*3std4pathNt*4Path11to_path_buf*
      .text*._RNvMs16_Nt*3std4pathNt*4Path13__strip_prefix*
      .text*._RNvMs16_Nt*3std4pathNt*4Path5__join*
      .text*._RNvMs16_Nt*3std4pathNt*4Path6is_dir*
      .text*._RNvMs16_Nt*3std4pathNt*4Path6parent*
      .text*._RNvMs16_Nt*3std4pathNt*4Path9file_name*
      .text*._RNvMs16_Nt*3std4pathNt*4Path9file_stem*
      .text*._RNvMs1_Nt*12kubecred_aks6targetNt*6Target3key*
      .text*._RNvMs1_Nt*12kubecred_aks6targetNt*6Target6finish*
      .text*._RNvMs1_Nt*12kubecred_eks7requestNt*7Cluster7from_id*
      .text*._RNvMs1_Nt*12kubecred_eks7requestNt*7Cluster9from_name*
      .text*._RNvMs1_Nt*16kubecred_rancher7addressNt*5Place7resolve*
      .text*._RNvMs1_Nt*3url4hostINt*4HostINtNt*5alloc6borrow3CoweEE9parse_cow*
      .text*._RNvMs1_Nt*5alloc6borrowINt*3CoweE10into_owned*9x509_cert*
      .text*._RNvMs1_Nt*9hashbrown3mapINt*7HashMapReuNtNtNt*3std4hash6random11RandomStateE6insert*12kubecred_aks*
      .text*._RNvMs1_NtNtNt*8kubecred9platforms7rancher6nativeNt*13PasswordFlags10into_login*
      .text*._RNvMs2_Nt*12kubecred_aks7requestNt*3Aks6target*
      .text*._RNvMs2_Nt*12kubecred_aks7requestNt*3Aks8identity*
      .text*._RNvMs2_Nt*12kubecred_eks7requestNt*4Role7problem*
      .text*._RNvMs2_Nt*12kubecred_eks7requestNt*4Role9from_flag*
      .text*._RNvMs2_Nt*16kubecred_rancher7addressNt*6Target14api_for_checks*
      .text*._RNvMs2_Nt*16kubecred_rancher7addressNt*6Target6api_of*
      .text*._RNvMs2_Nt*3std2fsNt*4File8metadata*
      .text*._RNvMs2_Nt*4idna5uts46Nt*5Uts4617process_innermost*
      .text*._RNvMs2_Nt*5alloc7raw_vecINt*11RawVecInnerRNtNt*5alloc6GlobalE10deallocate*16kubecred_rancher*
      .text*._RNvMs2_Nt*5alloc7raw_vecNt*11RawVecInner10deallocate*11encoding_rs*
      .text*._RNvMs2_Nt*5alloc7raw_vecNt*11RawVecInner10deallocate*5gimli*
      .text*._RNvMs2_Nt*5alloc7raw_vecNt*11RawVecInner10grow_exact*16aws_smithy_types*
      .text*._RNvMs2_Nt*5alloc7raw_vecNt*11RawVecInner13reserve_exact*16aws_smithy_types*
      .text*._RNvMs2_NtNt*12clap_builder7builder3argNt*3Arg19get_possible_values*
      .text*._RNvMs2_NtNtNtNt*6memchr4arch6x86_644avx26memchrNt*3Two13find_raw_avx2*
      .text*._RNvMs2_NtNtNtNt*6memchr4arch6x86_644avx26memchrNt*3Two8find_raw*
      .text*._RNvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read7StrReadE11parse_ident*
      .text*._RNvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read7StrReadE12parse_number*
      .text*._RNvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read7StrReadE12parse_number*12kubecred_eks*
      .text*._RNvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read7StrReadE13parse_integer*
      .text*._RNvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read7StrReadE13parse_integer*12kubecred_eks*
      .text*._RNvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read7StrReadE14ignore_integer*
      .text*._RNvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read7StrReadE18parse_object_colon*
      .text*._RNvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read7StrReadE3end*
      .text*._RNvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read7StrReadE7end_map*
      .text*._RNvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read7StrReadE7end_map*12kubecred_eks*
      .text*._RNvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read9SliceReadE11parse_ident*13kubecred_core*
      .text*._RNvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read9SliceReadE12ignore_value*12kubecred_eks*
      .text*._RNvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read9SliceReadE12ignore_value*13kubecred_core*
      .text*._RNvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read9SliceReadE12parse_number*12kubecred_eks*
      .text*._RNvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read9SliceReadE12parse_number*13kubecred_core*
      .text*._RNvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read9SliceReadE13parse_integer*12kubecred_eks*
      .text*._RNvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read9SliceReadE13parse_integer*13kubecred_core*
      .text*._RNvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read9SliceReadE14ignore_integer*12kubecred_eks*
      .text*._RNvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read9SliceReadE14ignore_integer*13kubecred_core*
      .text*._RNvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read9SliceReadE18parse_object_colon*13kubecred_core*
      .text*._RNvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read9SliceReadE3end*13kubecred_core*
      .text*._RNvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read9SliceReadE7end_map*12kubecred_eks*
      .text*._RNvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read9SliceReadE7end_map*13kubecred_core*
      .text*._RNvMs3_Nt*10serde_json2deINt*12DeserializerNtNt*4read9SliceReadE7end_seq*13kubecred_core*
      .text*._RNvMs3_Nt*10serde_json4readNt*9SliceRead14skip_to_escape*
      .text*._RNvMs3_Nt*10serde_json4readNt*9SliceRead19skip_to_escape_slow*
      .text*._RNvMs3_Nt*5alloc3stre12to_lowercase*
      .text*._RNvMs3_Nt*5alloc7raw_vecINt*6RawVecINt*8indexmap6BucketNtNt*6string6StringNtNtNt*16aws_smithy_types8document11document_v210DocumentV2EE8grow_one*
      .text*._RNvMs3_Nt*5alloc7raw_vecINt*6RawVecINtNt*3vec3VecNtNt*6string6StringEE8grow_one*8kubecred*
      .text*._RNvMs3_Nt*5alloc7raw_vecINt*6RawVecINtNt*3vec3VecNtNtNt*3std3ffi6os_str8OsStringEE8grow_one*12clap_builder*
      .text*._RNvMs3_Nt*5alloc7raw_vecINt*6RawVecINtNt*4core6option6OptionNtNtNtNt*8kubecred7formats4yaml6splice6SpliceEE8grow_one*
      .text*._RNvMs3_Nt*5alloc7raw_vecINt*6RawVecINtNt*4core6option6OptionTNtNtNt*10serde_core7private7content7Content*EEE8grow_one*13kubecred_core*
      .text*._RNvMs3_Nt*5alloc7raw_vecINt*6RawVecINtNt*4core6result6ResultTNt*4glob11PathWrapperjENt*9GlobErrorEE8grow_one*
      .text*._RNvMs3_Nt*5alloc7raw_vecINt*6RawVecINtNt*4sync3ArcDNtNtNt*20typespec_client_core4http8policies6PolicyEL_EE8grow_one*
      .text*._RNvMs3_Nt*5alloc7raw_vecINt*6RawVecINtNt*4sync3ArcNtNt*6rustls8compress21CompressionCacheEntryEE8grow_one*
      .text*._RNvMs3_Nt*5alloc7raw_vecINt*6RawVecINtNt*9addr2line8function15InlinedFunctionINtNtNt*5gimli4read12endian_slice11EndianSliceNtNt*9endianity12LittleEndianEEE8gro*
      .text*._RNvMs3_Nt*5alloc7raw_vecINt*6RawVecINtNtNt*22aws_smithy_runtime_api6client18runtime_components7TrackedNt*21SharedConfigValidatorEE8grow_one*18aws_smithy_runtim*
      .text*._RNvMs3_Nt*5alloc7raw_vecINt*6RawVecINtNtNt*4http6header3map6BucketNtNt*5bytes5bytes5BytesEE8grow_one*5hyper*
      .text*._RNvMs3_Nt*5alloc7raw_vecINt*6RawVecINtNtNt*5gimli4read4unit14AttributeValueINtNt*12endian_slice11EndianSliceNtNt*9endianity12LittleEndianEjEE8grow_one*3std*
      .text*._RNvMs3_Nt*5alloc7raw_vecINt*6RawVecNt*4roff4LineE8grow_one*11clap_mangen*
      .text*._RNvMs3_Nt*5alloc7raw_vecINt*6RawVecNtNt*12kubecred_eks7request4RoleE8grow_one*
      .text*._RNvMs3_Nt*5alloc7raw_vecINt*6RawVecNtNt*16kubecred_rancher5store9StoredKeyE8grow_one*
      .text*._RNvMs3_Nt*5alloc7raw_vecINt*6RawVecNtNt*5bytes5bytes5BytesE8grow_one*13kubecred_core*
      .text*._RNvMs3_Nt*5alloc7raw_vecINt*6RawVecNtNtNt*12clap_builder7builder3arg3ArgE8grow_one*
      .text*._RNvMs3_Nt*5alloc7raw_vecINt*6RawVecNtNtNt*12clap_builder7builder7command7CommandE8grow_one*
      .text*._RNvMs3_Nt*5alloc7raw_vecINt*6RawVecNtNtNt*12kubecred_aks9azure_cli7profile7AccountE8grow_one*
      .text*._RNvMs3_Nt*5alloc7raw_vecINt*6RawVecNtNtNt*13kubecred_oidc6person5store6SignInE8grow_one*
      .text*._RNvMs3_Nt*5alloc7raw_vecINt*6RawVecNtNtNtNt*3std2os2fd5owned7OwnedFdE8grow_one*6zocket*
      .text*._RNvMs3_Nt*5alloc7raw_vecINt*6RawVecTOhFUKC*EuENtNt*3std5alloc6SystemE8grow_one*
      .text*._RNvMs3_Nt*5alloc7raw_vecINt*6RawVechE8grow_one*
      .text*._RNvMs3_NtNt*12clap_builder7builder7commandNt*7Command11__build_self*
      .text*._RNvMs3_NtNt*12clap_builder7builder7commandNt*7Command17__build_subcommand*
      .text*._RNvMs3_NtNt*12clap_builder7builder7commandNt*7Command21__propagate_subcommand*
      .text*._RNvMs3_NtNt*12clap_builder7builder7commandNt*7Command9__do_parse*
      .text*._RNvMs3_NtNt*4core3ffi5c_strNt*4CStr19from_bytes_with_nul*
      .text*._RNvMs4_Nt*5alloc7raw_vecINt*11RawVecInnerNtNt*3std5alloc6SystemE11finish_grow*
      .text*._RNvMs4_Nt*5alloc7raw_vecINt*11RawVecInnerNtNt*3std5alloc6SystemE14grow_amortized*
      .text*._RNvMs4_Nt*5alloc7raw_vecNt*11RawVecInner11finish_grow*
      .text*._RNvMs4_Nt*5alloc7raw_vecNt*11RawVecInner11finish_grow*11encoding_rs*
      .text*._RNvMs4_Nt*5alloc7raw_vecNt*11RawVecInner11finish_grow*12kubecred_eks*
      .text*._RNvMs4_Nt*5alloc7raw_vecNt*11RawVecInner11finish_grow*3std*
      .text*._RNvMs4_Nt*5alloc7raw_vecNt*11RawVecInner11finish_grow*5gimli*
      .text*._RNvMs4_Nt*5alloc7raw_vecNt*11RawVecInner14grow_amortized*11encoding_rs*
      .text*._RNvMs4_Nt*5alloc7raw_vecNt*11RawVecInner14grow_amortized*5gimli*
      .text*._RNvMs5_NtNt*12clap_builder7builder7commandNt*7Command10find_group*
      .text*._RNvMs5_NtNt*12clap_builder7builder7commandNt*7Command14required_graph*
      .text*._RNvMs5_NtNt*12clap_builder7builder7commandNt*7Command4find*
      .text*._RNvMs5_NtNt*22aws_smithy_runtime_api6client8identityNt*8Identity7builder*
      .text*._RNvMs5_NtNt*3std2io5errorNt*5Error4kind*
      .text*._RNvMs6_Nt*5alloc2rcINt*2RcINtNt*4core4cell10UnsafeCellINtNt*9rand_core5block8BlockRngNtNtNt*4rand4rngs6thread13ReseedingCoreEEE9drop_slow*
      .text*._RNvMs6_Nt*5alloc2rcINt*2RcNtNtNt*12kubecred_aks9azure_cli7profile5FilesE9drop_slow*
      .text*._RNvMs6_Nt*5alloc2rcINt*2RcSNtNt*16kubecred_rancher5store9StoredKeyE9drop_slow*
      .text*._RNvMs6_NtNtNtNt*5alloc11collections5btree3map5entryINt*11VacantEntryNtNt*6string6StringNtNt*10serde_json5value5ValueE12insert_entry*
      .text*._RNvMs7_Nt*5alloc2rcINt*2RcNtNtNt*12kubecred_aks9azure_cli7profile5FilesE3new*
      .text*._RNvMs8_Nt*3std4pathNt*10Components25parse_next_component_back*
      .text*._RNvMs8_Nt*3std4pathNt*10Components7as_path*
      .text*._RNvMs8_Nt*3url6parserNt*6Parser10parse_path*
      .text*._RNvMs8_Nt*3url6parserNt*6Parser16parse_path_start*
      .text*._RNvMs8_Nt*3url6parserNt*6Parser18after_double_slash*
      .text*._RNvMs8_Nt*3url6parserNt*6Parser23with_query_and_fragment*
      .text*._RNvMs8_Nt*3url6parserNt*6Parser24parse_query_and_fragment*
      .text*._RNvMsJ_NtNtNt*5alloc11collections5btree4nodeINt*6HandleINt*7NodeRefNtNt*6marker3MutNtNt*6string6StringNtNt*10serde_json5value5ValueNt*4LeafENt*4EdgeE10insert_f*
      .text*._RNvMsP_NtNt*4http6header4nameNt*14StandardHeader10from_bytes*
      .text*._RNvMs_*3urlNt*3Url4host*
      .text*._RNvMs_*3urlNt*3Url4path*
      .text*._RNvMs_*3urlNt*3Url5query*
      .text*._RNvMs_*3urlNt*3Url8fragment*
      .text*._RNvMs_*3urlNt*3Url8password*
      .text*._RNvMs_*3urlNt*3Url8username*
      .text*._RNvMs_Nt*12kubecred_aks4toolNt*4Tool5owner*
      .text*._RNvMs_Nt*12kubecred_aks6nativeNt*9NativeAks15checked_request*
      .text*._RNvMs_Nt*12kubecred_aks6nativeNt*9NativeAks20refuse_another_cloud*
      .text*._RNvMs_Nt*12kubecred_aks6nativeNt*9NativeAks6choose*
      .text*._RNvMs_Nt*12kubecred_aks6nativeNt*9NativeAks7request*
      .text*._RNvMs_Nt*12kubecred_aks6nativeNt*9NativeAks8settings*
      .text*._RNvMs_Nt*12kubecred_aks9azure_cliNt*8AzureCli3key*
      .text*._RNvMs_Nt*12kubecred_aks9azure_cliNt*8AzureCli4args*
      .text*._RNvMs_Nt*12kubecred_eks4keysNt*11Credentials17check_not_expired*
      .text*._RNvMs_Nt*13kubecred_oidc6clientNtNt*8settings8Settings12check_issuer*
      .text*._RNvMs_Nt*13kubecred_oidc6clientNtNt*8settings8Settings16read_authorities*
      .text*._RNvMs_Nt*13kubecred_oidc6clientNtNt*8settings8Settings6add_to*
      .text*._RNvMs_Nt*16kubecred_rancher5storeNt*9StoredKey11with_secret*
      .text*._RNvMs_Nt*16kubecred_rancher5storeNt*9StoredKey12is_scoped_to*
      .text*._RNvMs_Nt*16kubecred_rancher5storeNt*9StoredKey5trust*
      .text*._RNvMs_Nt*16kubecred_rancher5storeNt*9StoredKey7is_live*
      .text*._RNvMs_Nt*16kubecred_rancher7requestNt*7Rancher7look_up*
      .text*._RNvMs_Nt*5alloc3vecINt*3VecNtNtNt*12clap_builder4util2id2IdE6remove*
      .text*._RNvMs_Nt*5alloc3vecINt*3VecNtNtNt*4http6header3map3PosE16into_boxed_slice*16aws_smithy_types*
      .text*._RNvMs_Nt*5alloc3vecINt*3VecNtNtNtNt*12clap_builder6parser7matches11matched_arg10MatchedArgE6remove*
      .text*._RNvMs_Nt*5alloc3vecINt*3VechE16into_boxed_slice*5bytes*
      .text*._RNvMs_Nt*5alloc5boxedINt*3BoxINtNtNtNt*11collections5btree4node8LeafNodeINtNt*6borrow3CoweENtNt*7set_val9SetValZSTEE13new_uninit_in*8kubecred*
      .text*._RNvMs_Nt*5alloc5boxedINt*3BoxINtNtNtNt*11collections5btree4node8LeafNodeNtNt*6string6StringNtNt*10serde_json5value5ValueEE13new_uninit_in*
      .text*._RNvMs_NtNt*12clap_builder4util5graphINt*10ChildGraphNtNt*2id2IdE6insert*
      .text*._RNvMs_NtNt*12clap_builder6output5usageNt*5Usage23get_required_usage_from*
      .text*._RNvMs_NtNt*12clap_builder6parser6parserNt*6Parser12add_defaults*
      .text*._RNvMs_NtNt*12clap_builder6parser6parserNt*6Parser15parse_opt_value*
      .text*._RNvMs_NtNt*12clap_builder6parser6parserNt*6Parser15push_arg_values*
      .text*._RNvMs_NtNt*12clap_builder6parser6parserNt*6Parser15resolve_pending*
      .text*._RNvMs_NtNt*12clap_builder6parser6parserNt*6Parser16get_matches_with*
      .text*._RNvMs_NtNt*12clap_builder6parser6parserNt*6Parser16start_custom_arg*
      .text*._RNvMs_NtNt*12clap_builder6parser6parserNt*6Parser19possible_subcommand*
      .text*._RNvMs_NtNt*12clap_builder6parser6parserNt*6Parser5react*
      .text*._RNvMs_NtNt*12clap_builder6parser9validatorNt*9Conflicts16gather_conflicts*
      .text*._RNvMs_NtNt*12clap_builder7builder14possible_valueNt*13PossibleValue7matches*
      .text*._RNvMs_NtNt*12kubecred_eks6config5filesNt*7IniFile14encoding_error*
      .text*._RNvMs_NtNt*12kubecred_eks6config5filesNt*7IniFile4read*
      .text*._RNvMs_NtNt*12kubecred_eks6config5filesNt*7IniFile5parse*
      .text*._RNvMs_NtNt*12kubecred_eks6config5filesNt*7IniFile6locate*
      .text*._RNvMs_NtNt*12kubecred_gke3adc4fileNt*6Origin7damaged*
      .text*._RNvMs_NtNt*13kubecred_core5files10encryptionNtNt*7context7Context12read_secrets*
      .text*._RNvMs_NtNt*13kubecred_core5files10encryptionNtNt*7context7Context15read_raw_within*
      .text*._RNvMs_NtNt*13kubecred_core7formats3iniNt*7Section3get*
      .text*._RNvMs_NtNt*13kubecred_oidc6person5storeNt*10SignInFile4find*
      .text*._RNvMs_NtNt*4http6header4nameNt*10HeaderName10from_bytes*
      .text*._RNvMs_NtNt*4http6header4nameNt*10HeaderName11from_static*
      .text*._RNvMs_NtNt*4http6header4nameNt*10HeaderName6as_str*
      .text*._RNvMs_NtNt*5alloc3ffi5c_strNt*7CString19__from_vec_unchecked*
      .text*._RNvMs_NtNt*8kubecred9platforms11token_flagsNt*5Waits7context*
      .text*._RNvMs_NtNt*9aws_sigv412http_request17canonical_requestNt*16CanonicalRequest4from*
      .text*._RNvMs_NtNtNt*3std2io8buffered9bufwriterINt*9BufWriterNtNt*5stdio9StdoutRawE9flush_buf*
      .text*._RNvMsa_Nt*4core3fmtNt*9Formatter12pad_integral*
      .text*._RNvMsa_Nt*4core3fmtNt*9Formatter3pad*
      .text*._RNvMsf_NtNt*4core3str4iterINt*13SplitInternalcE9next_back*4http*
      .text*._RNvMsf_NtNtNt*4core3fmt3num3impy4__fmt*
      .text*._RNvMsi_NtNtNt*3std3sys2fs4unixNt*4File4read*
      .text*._RNvMsi_NtNtNt*3std3sys2fs4unixNt*4File6open_c*
      .text*._RNvMsi_NtNtNt*5alloc11collections5btree3mapINt*8BTreeMapNtNt*4core3any6TypeIdINtNt*5boxed3BoxNtNtNt*12clap_builder7builder7command7CommandEE6insert*8kubecred*
      .text*._RNvMsi_NtNtNt*5alloc11collections5btree3mapINt*8BTreeMapNtNt*6string6StringNtNt*10serde_json5value5ValueE5entry*
      .text*._RNvMsi_NtNtNt*5alloc11collections5btree3mapINt*8BTreeMapNtNt*6string6StringNtNt*10serde_json5value5ValueE6insert*
      .text*._RNvMsl_Nt*3std2fsNt*11OpenOptions5__open*
      .text*._RNvMsn_Nt*5alloc4syncINt*3ArcDG0_INtNtNt*4core3ops8function2FnTRL1_INtNtNt*5tokio7runtime10task_hooks8TaskMetaL0_EEEp6OutputuNtNt*6marker4SyncNt*4SendEL_E9drop*
      .text*._RNvMsn_Nt*5alloc4syncINt*3ArcNtNt*20aws_credential_types16credentials_impl5InnerE9drop_slow*
      .text*._RNvMsu_NtNt*4core3str7patternNt*11StrSearcher3new*
      .text*._RNvMsz_NtNtNt*5alloc11collections5btree3mapINt*8IntoIterNtNt*6string6StringNtNt*10serde_json5value5ValueE10dying_next*
      .text*._RNvNt*11core_detect5cache21detect_and_initialize*
      .text*._RNvNt*11encoding_rs5ascii8is_ascii*
      .text*._RNvNt*11encoding_rs5utf_816utf8_valid_up_to*
      .text*._RNvNt*12kubecred_aks5names7is_name*
      .text*._RNvNt*12kubecred_aks6native8is_false*
      .text*._RNvNt*12kubecred_eks5chain10plain_keys*
      .text*._RNvNt*12kubecred_eks5words5split*
      .text*._RNvNt*12kubecred_eks6config7name_in*
      .text*._RNvNt*12kubecred_eks6region10configured*
      .text*._RNvNt*12kubecred_eks8sessions8describe*
      .text*._RNvNt*12kubecred_gke3adc13impersonation*
      .text*._RNvNt*16kubecred_rancher5store11stored_keys*
      .text*._RNvNt*16kubecred_rancher5store12with_secrets*
      .text*._RNvNt*16kubecred_rancher5store6choose*
      .text*._RNvNt*16kubecred_rancher7api_key13unwrap_pasted*
      .text*._RNvNt*16kubecred_rancher8liveness5check*
      .text*._RNvNt*16kubecred_rancher8liveness5token*
      .text*._RNvNt*3std3env7args_os*
      .text*._RNvNt*3std3env7vars_os*
      .text*._RNvNt*3std3env8home_dir*
      .text*._RNvNt*3url4host16parse_ipv4number*
      .text*._RNvNt*3url6origin10url_origin*
      .text*._RNvNt*3url6parser12default_port*
      .text*._RNvNt*4core3fmt5write*
      .text*._RNvNt*4sha26sha25611compress256*
      .text*._RNvNt*5alloc5boxed14box_new_uninit.5598*
      .text*._RNvNt*5bytes5bytes11shared_drop*
      .text*._RNvNt*5bytes5bytes11static_drop*
      .text*._RNvNt*5bytes5bytes12shared_clone*
      .text*._RNvNt*5bytes5bytes14release_shared*
      .text*._RNvNt*5bytes5bytes16free_boxed_slice*
      .text*._RNvNt*5bytes5bytes17shallow_clone_vec*
      .text*._RNvNt*5bytes5bytes20promotable_even_drop*
      .text*._RNvNt*5bytes5bytes21promotable_even_clone*
      .text*._RNvNt*8kubecred9platforms13token_command*
      .text*._RNvNt*9aws_sigv49date_time11format_date*
      .text*._RNvNt*9aws_sigv49date_time15push_two_digits*
      .text*._RNvNt*9aws_sigv49date_time16format_date_time*
      .text*._RNvNt*9aws_sigv49date_time9push_date*
      .text*._RNvNtNt*10std_detect6detect5cache21detect_and_initialize*
      .text*._RNvNtNt*12clap_builder6output8textwrap4wrap*
      .text*._RNvNtNt*12clap_builder6parser9validator23gather_direct_conflicts*
      .text*._RNvNtNt*12kubecred_aks6native9variables13check_tenants*
      .text*._RNvNtNt*12kubecred_aks6native9variables13value_or_file*
      .text*._RNvNtNt*12kubecred_aks6native9variables15check_agreement*
      .text*._RNvNtNt*12kubecred_aks6native9variables9tenant_in*
      .text*._RNvNtNt*12kubecred_aks9azure_cli7profile9directory*
      .text*._RNvNtNt*12kubecred_eks6config5files14refuse_aliases*
      .text*._RNvNtNt*12kubecred_gke3adc4file11is_an_email*
      .text*._RNvNtNt*12kubecred_gke6gcloud6config15installation_of*
      .text*._RNvNtNt*12kubecred_gke6gcloud6config15usual_directory*
      .text*._RNvNtNt*12kubecred_gke6gcloud6config8modified*
      .text*._RNvNtNt*12kubecred_gke6gcloud6config9directory*
      .text*._RNvNtNt*13kubecred_core4http5route9parse_url*
      .text*._RNvNtNt*13kubecred_core4time5clock5after*
      .text*._RNvNtNt*13kubecred_core5cache9rejection14seems_rejected*
      .text*._RNvNtNt*13kubecred_core5files4read11decode_file*
      .text*._RNvNtNt*13kubecred_core5files4read9read_past*
      .text*._RNvNtNt*13kubecred_core5files6stored16others_can_write*
      .text*._RNvNtNt*13kubecred_core6system4host11fingerprint*
      .text*._RNvNtNt*13kubecred_core7formats3ini10split_pair*
      .text*._RNvNtNt*13kubecred_core7formats4text6decode*
      .text*._RNvNtNt*13kubecred_oidc6person5store8file_for*
      .text*._RNvNtNt*3std3sys2fs12canonicalize*
      .text*._RNvNtNt*3std3sys2fs8metadata*
      .text*._RNvNtNt*4core3str5count14do_count_chars*
      .text*._RNvNtNt*4core3str8converts9from_utf8*
      .text*._RNvNtNt*4core5slice6memchr14memchr_aligned*
      .text*._RNvNtNt*4core5slice6memchr7memrchr*
      .text*._RNvNtNt*4http3uri9authority24validate_authority_bytes*
      .text*._RNvNtNt*4http3uri9authority4host*
      .text*._RNvNtNt*4http6header4name9parse_hdr*
      .text*._RNvNtNt*4ring6digest8dynstate23sha256_block_data_order*
      .text*._RNvNtNt*5serde7private2de19flat_map_take_entry*
      .text*._RNvNtNt*6chrono5naive4date11cycle_to_yo*
      .text*._RNvNtNt*6chrono6format4scan10nanosecond*
      .text*._RNvNtNt*6chrono6format5parse21parse_rfc3339_relaxed*
      .text*._RNvNtNt*6rustix7backend13vdso_wrappers18init_clock_gettime*
      .text*._RNvNtNt*6rustix7backend13vdso_wrappers25clock_gettime_via_syscall*
      .text*._RNvNtNt*8kubecred10kubeconfig7program8own_name*
      .text*._RNvNtNt*8kubecred7formats6output11print_bytes*
      .text*._RNvNtNt*8kubecred7storage6places5cache*
      .text*._RNvNtNt*8kubecred7storage6places8named_or*
      .text*._RNvNtNt*8kubecred9platforms12command_line13command_words*
      .text*._RNvNtNt*8kubecred9platforms12command_line4root*
      .text*._RNvNtNt*8kubecred9platforms12command_line5parse*
      .text*._RNvNtNt*8kubecred9platforms12command_line9non_empty*
      .text*._RNvNtNt*8kubecred9platforms5usage19refuse_empty_values*
      .text*._RNvNtNt*8simdutf814implementation7helpers48memcpy_unaligned_nonoverlapping_inline_opt_lt_64*
      .text*._RNvNtNt*9aws_sigv412http_request4sign4sign*
      .text*._RNvNtNt*9aws_sigv44sign2v420generate_signing_key*
      .text*._RNvNtNtNt*13kubecred_core5files10encryption8envelope12is_encrypted*
      .text*._RNvNtNtNt*13kubecred_core6system4host8platform4name*
      .text*._RNvNtNtNt*3std3sys2fs4unix12canonicalize*
      .text*._RNvNtNtNt*3std3sys2fs4unix9try_statx*
      .text*._RNvNtNtNt*3std3sys6random5linux19hashmap_random_keys*
      .text*._RNvNtNtNt*4core9core_arch3x865xsave7__xgetbv*
      .text*._RNvNtNtNt*4core9core_arch3x865xsave7__xgetbv.8171*
      .text*._RNvNtNtNt*8kubecred7storage5cache4disk15read_if_present*
      .text*._RNvNtNtNt*8kubecred9platforms3aks9kubelogin9translate*
      .text*._RNvNtNtNt*8kubecred9platforms3aks9overrides20overriding_variables*
      .text*._RNvNtNtNt*8kubecred9platforms3aks9overrides8last_set*
      .text*._RNvNtNtNt*8kubecred9platforms3eks4argo9translate*
      .text*._RNvNtNtNt*8kubecred9platforms3eks7aws_cli9translate*
      .text*._RNvNtNtNt*8kubecred9platforms4oidc6native6refuse*
      .text*._RNvNtNtNt*8kubecred9platforms4oidc6native6source*
      .text*._RNvNtNtNt*8kubecred9platforms4oidc6native8required*
      .text*._RNvNtNtNt*8simdutf814implementation3x864avx220validate_utf8_compat*
      .text*._RNvNtNtNtNt*3std3sys12thread_local11destructors10linux_like8register*
      .text*._RNvNtNtNtNt*3std3sys12thread_local5guard3key6enable*
      .text*._RNvNtNtNtNt*8kubecred7storage5cache5trust8platform13check_private*
      .text*._RNvNtNtNtNtNt*3std3sys3pal4unix14stack_overflow11thread_info16set_current_info*
      .text*._RNvNtNtNtNtNt*3std3sys3pal4unix14stack_overflow3imp12drop_handler*
      .text*._RNvNtNtNtNtNt*3std3sys3pal4unix14stack_overflow3imp12make_handler*
      .text*._RNvNvMNtNt*6chrono6format6parsedNt*6Parsed13to_naive_date12resolve_year*
      .text*._RNvNvMs8_Nt*3url6parserNt*6Parser10parse_path12push_pending*
      .text*._RNvNvMs_NtNt*9aws_sigv412http_request17canonical_requestNt*16CanonicalRequest6params9add_param*
      .text*._RNvNvMsa_Nt*4core3fmtNt*9Formatter12pad_integral12write_prefix*
      .text*._RNvNvNt*3std2fs14read_to_string5inner*
      .text*._RNvNvNt*5alloc3fmt6format12format_inner*
      .text*._RNvNvNtNt*4sha26sha25611shani_cpuid8init_get10init_inner*
      .text*._RNvNvNtNtNt*6memchr4arch6x86_646memchr10memchr_raw6detect*
      .text*._RNvNvNtNtNt*6memchr4arch6x86_646memchr10memchr_raw9find_avx2*
      .text*._RNvNvNtNtNt*6memchr4arch6x86_646memchr11memchr2_raw6detect*
      .text*._RNvNvNtNtNt*6memchr4arch6x86_646memchr11memchr2_raw9find_avx2*
      .text*._RNvNvNtNtNt*6memchr4arch6x86_646memchr9count_raw6detect*
      .text*._RNvNvNtNtNt*6memchr4arch6x86_646memchr9count_raw9find_avx2*
      .text*._RNvNvNtNtNtNt*3std3sys4args4unix3imp15ARGV_INIT_ARRAY12init_wrapper*
      .text*._RNvX*15form_urlencodedNt*5ParseNtNtNtNt*4core4iter6traits8iterator8Iterator4next*
      .text*._RNvX*16percent_encodingNt*13PercentEncodeNtNtNtNt*4core4iter6traits8iterator8Iterator4next*
      .text*._RNvX*5whichNt*4NoopNt*20NonFatalErrorHandler6handle*
      .text*._RNvXNt*12kubecred_aks6nativeNt*9NativeAksNtNt*13kubecred_core8provider8Provider7resolve*
      .text*._RNvXNt*16kubecred_rancher7requestNt*7RancherNtNt*13kubecred_core8provider8Provider7resolve*
      .text*._RNvXNt*3url4hostNt*12HostInternalINtNt*4core7convert4FromINt*4HostINtNt*5alloc6borrow3CoweEEE4from*
      .text*._RNvXNt*4core3anyNtNt*12kubecred_aks5names8ServerIdNt*3Any7type_id*8kubecred*
      .text*._RNvXNt*4core3anyNtNt*12kubecred_eks6region6RegionNt*3Any7type_id*8kubecred*
      .text*._RNvXNt*4core3anyNtNt*12kubecred_eks7request7ClusterNt*3Any7type_id*8kubecred*
      .text*._RNvXNt*4core3anyNtNt*16kubecred_rancher7address7AddressNt*3Any7type_id*8kubecred*
      .text*._RNvXNt*4core3anyNtNt*20aws_credential_types16credentials_impl11CredentialsNt*3Any7type_id*
      .text*._RNvXNt*4core3anyNtNt*5alloc6string6StringNt*3Any7type_id*12kubecred_aks*
      .text*._RNvXNt*4core3anyNtNtNtNt*8kubecred9platforms3eks7aws_cli6OutputNt*3Any7type_id*
      .text*._RNvXNt*4core3anyNtNtNtNt*8kubecred9platforms4oidc6native4ModeNt*3Any7type_id*
      .text*._RNvXNt*4core3anybNt*3Any7type_id*12kubecred_aks*
      .text*._RNvXNt*8clap_lex3extNtNtNt*3std3ffi6os_str5OsStrNt*8OsStrExt10split_once*
      .text*._RNvXNt*8clap_lex3extNtNtNt*3std3ffi6os_str5OsStrNt*8OsStrExt4find*
      .text*._RNvXNtNt*13kubecred_core4time5clockNt*11SystemClockNt*5Clock3now*
      .text*._RNvXNtNt*13kubecred_core4time5clockNt*11SystemClockNt*5Clock6uptime*
      .text*._RNvXNtNt*4core4iter8adaptersINt*12GenericShuntINtNt*3map3MapINtNt*3zip3ZipINtNtNt*5slice4iter4IterNtNt*3std4path7PathBufEI*NtNt*5alloc6string6StringEENCNvMNtNt*
      .text*._RNvXNtNt*4core4iter8adaptersINt*12GenericShuntINtNt*3map3MapINtNt*4skip4SkipNtNt*3std3env6ArgsOsENvMs0_NtNt*3ffi6os_strNt*8OsString11into_stringEINtNt*6result6*
      .text*._RNvXNtNt*4core4iter8adaptersINt*12GenericShuntINtNt*3map3MapINtNtNt*5slice4iter4IterNtNt*13kubecred_oidc8settings9AuthorityENCNvMs_Nt*6clientNt*8Settings16read*
      .text*._RNvXNtNt*4core4iter8adaptersINt*12GenericShuntINtNt*3map3MapINtNtNt*5slice4iter4IterNtNt*3std4path7PathBufENCNvMNtNt*12kubecred_gke6gcloud6configNt*6Config4rea*
      .text*._RNvXNtNt*5alloc3vec21spec_from_iter_nestedINt*3VecNtNt*16kubecred_rancher5store9StoredKeyEINt*18SpecFromIterNested*INtNtNtNt*4core4iter8adapters6cloned6ClonedI*
      .text*._RNvXNtNt*5alloc3vec21spec_from_iter_nestedINt*3VecNtNt*3std4path7PathBufEINt*18SpecFromIterNested*NtNt*3env10SplitPathsE9from_iter*12kubecred_gke*
      .text*._RNvXNtNt*5alloc3vec21spec_from_iter_nestedINt*3VecNtNtNt*12clap_builder7builder14possible_value13PossibleValueEINt*18SpecFromIterNested*INtNt*5boxed3BoxDNtNtNt*
      .text*._RNvXNtNt*5alloc3vec21spec_from_iter_nestedINt*3VecReEINt*18SpecFromIterNested*INtNtNt*4core3str4iter5SplitcEE9from_iter*3url*
      .text*._RNvXNtNt*6chrono6format5parseINtNt*8datetime8DateTimeNtNtNt*6offset5fixed11FixedOffsetENtNtNt*4core3str6traits7FromStr8from_str*
      .text*._RNvXNtNt*8kubecred9platforms3aksNt*11AksPlatformNtNt*8contract8Platform13token_command*
      .text*._RNvXNtNt*8kubecred9platforms3eksNt*11EksPlatformNtNt*8contract8Platform13token_command*
      .text*._RNvXNtNt*8kubecred9platforms3gkeNt*11GkePlatformNtNt*8contract8Platform13token_command*
      .text*._RNvXNtNt*8kubecred9platforms4oidcNt*12OidcPlatformNtNt*8contract8Platform13token_command*
      .text*._RNvXNtNt*8kubecred9platforms7rancherNt*15RancherPlatformNtNt*8contract8Platform13token_command*
      .text*._RNvXNtNtNt*4core3fmt3num3imphNt*7Display3fmt*
      .text*._RNvXNtNtNt*5alloc11collections5btree3mapINt*8BTreeMapNtNt*6string6StringNtNt*10serde_json5value5ValueENtNtNt*4core3ops4drop4Drop4drop*
      .text*._RNvXNvNtNt*9aws_sigv44sign2v428sha256_hex_string_of_displayNt*10HashWriterNtNt*4core3fmt5Write9write_str*
      .text*._RNvXNvXs_Nt*10serde_json5valueNt*5ValueNtNt*4core3fmt7Display3fmtNt*15WriterFormatterNtNt*3std2io5Write5flush*
      .text*._RNvXs0_Nt*12kubecred_aks11applicationNt*11ApplicationNtNt*13kubecred_core8provider8Identity5token*
      .text*._RNvXs0_Nt*12kubecred_aks5namesNt*8ServerIdNtNtNt*4core3str6traits7FromStr8from_str*
      .text*._RNvXs0_Nt*12kubecred_aks9azure_cliNt*8AzureCliNtNt*13kubecred_core8provider8Identity5token*
      .text*._RNvXs0_Nt*12kubecred_gke3adcNt*3AdcNtNt*4core3fmt7Display3fmt*
      .text*._RNvXs0_Nt*12kubecred_gke6gcloudNt*6GcloudNtNt*4core3fmt7Display3fmt*
      .text*._RNvXs0_Nt*12kubecred_gke7requestNt*6SourceINtNt*4core7convert4FromNtNt*6gcloud6GcloudE4from*
      .text*._RNvXs0_Nt*13kubecred_core7contextNt*17ClusterConnectionNtNt*4core5clone5Clone5clone*
      .text*._RNvXs0_Nt*13kubecred_oidc6clientNt*6ClientNtNt*4core3fmt7Display3fmt*
      .text*._RNvXs0_Nt*13kubecred_oidc8settingsNt*7BrowserNtNt*4core7default7Default7default*
      .text*._RNvXs0_Nt*16kubecred_rancher7addressNt*7AddressNtNtNt*4core3str6traits7FromStr8from_str*
      .text*._RNvXs0_Nt*5alloc6borrowINt*3CoweENtNt*4core5clone5Clone5clone*16aws_smithy_types*
      .text*._RNvXs0_NtNt*12clap_builder7builder12value_parserNt*11ValueParserINtNt*4core7convert4FromNt*20PossibleValuesParserE4from*8kubecred*
      .text*._RNvXs0_NtNt*4core3str7patternNt*12CharSearcherNt*15ReverseSearcher15next_match_back*
      .text*._RNvXs0_NtNt*5alloc3vec11spec_extendINt*3VecNtNtNt*12clap_builder7builder10styled_str9StyledStrEINt*10SpecExtend*INtNt*9into_iter8IntoIter*EE11spec_extend*
      .text*._RNvXs0_NtNtNt*4core4iter8adapters10filter_mapINt*9FilterMapINtNt*5chain5ChainINtNt*3map3MapNtNt*6memchr6memchr6MemchrNCNvNtNt*13kubecred_core7formats3ini5lines*
      .text*._RNvXs0_NtNtNt*4core4iter8adapters10filter_mapINt*9FilterMapINtNtNt*5slice4iter4IterNtNtNt*8kubecred7formats6output6FormatENCNvXso_NtNt*12clap_builder7builder12*
      .text*._RNvXs0_NtNtNt*4core4iter8adapters10filter_mapINt*9FilterMapINtNtNt*5slice4iter4IterNtNtNtNt*8kubecred9platforms3eks7aws_cli6OutputENCNvXso_NtNt*12clap_builder7*
      .text*._RNvXs0_NtNtNt*4core4iter8adapters10filter_mapINt*9FilterMapINtNtNt*5slice4iter4IterNtNtNtNt*8kubecred9platforms4oidc6native4ModeENCNvXso_NtNt*12clap_builder7bu*
      .text*._RNvXs0_NtNtNt*4core4iter8adapters3mapINt*3MapINtNt*6copied6CopiedINtNt*5chain5ChainINtNtNt*5slice4iter4IterReE*EENCNvMsH_NtNt*12clap_builder7builder12value_par*
      .text*._RNvXs0_NtNtNt*4core4iter8adapters3mapINt*3MapINtNt*6copied6CopiedINtNtNt*5slice4iter4IterReEEINvMNtNt*12clap_builder7builder14possible_valueNt*13PossibleValue3*
      .text*._RNvXs0_NtNtNt*4core4iter8adapters3mapINt*3MapINtNt*6filter6FilterINtNt*3zip3ZipINtNt*5chain5ChainINtNtNt*5array4iter8IntoIterReKj1_EI*INtNtNt*5slice4iter4IterN*
      .text*._RNvXs0_NtNtNt*8kubecred9platforms3aks9kubeloginNt*4ArgsNtNt*12clap_builder6derive14CommandFactory7command*
      .text*._RNvXs0_NtNtNt*8kubecred9platforms3gke6nativeNt*4ArgsNtNt*12clap_builder6derive14CommandFactory7command*
      .text*._RNvXs1Y_Nt*3std4pathNt*9ComponentNtNt*4core3cmp9PartialEq2eq.7577*
      .text*._RNvXs1_Nt*12kubecred_aks16managed_identityNt*15ManagedIdentityNtNt*4core3fmt7Display3fmt*
      .text*._RNvXs1_Nt*12kubecred_aks5namesNt*8ServerIdNtNt*4core3fmt7Display3fmt*
      .text*._RNvXs1_Nt*12kubecred_aks7requestNt*3AksNtNt*13kubecred_core8provider8Provider7resolve*
      .text*._RNvXs1_Nt*12kubecred_gke7requestNt*6SourceINtNt*4core7convert4FromNtNt*3adc3AdcE4from*
      .text*._RNvXs1_Nt*13kubecred_oidc8settingsNt*8SettingsNtNt*4core5clone5Clone5clone*
      .text*._RNvXs1_Nt*16kubecred_rancher5storeNt*9StoredKeyNtNt*4core5clone5Clone5clone*
      .text*._RNvXs1_Nt*5alloc7raw_vecINt*6RawVecNtNt*15aws_smithy_json11deserialize5StateENtNtNt*4core3ops4drop4Drop4drop*
      .text*._RNvXs1_Nt*5alloc7raw_vecINt*6RawVechENtNtNt*4core3ops4drop4Drop4drop*5gimli*
      .text*._RNvXs1_Nt*5which6finderINt*17WhichFindIteratorRNtNt*3sys7RealSysNt*4NoopENtNtNtNt*4core4iter6traits8iterator8Iterator4next*12kubecred_gke*
      .text*._RNvXs1_NtNtNt*17aws_smithy_schema6schema13http_protocol11bound_valueNt*27HttpHeaderValueDeserializerNtNtNt*5serde12deserializer17ShapeDeserializer14container_s*
      .text*._RNvXs1_NtNtNt*4core3ops8function5implsQNCNvMNtNt*13kubecred_core7formats3iniNt*3Ini7section0INt*5FnMutTRRTReINtNt*5range5RangejEEEE8call_mut*
      .text*._RNvXs1_NtNtNt*4core3ops8function5implsQNCNvMs5_NtNt*12clap_builder7builder7commandNt*7Command14groups_for_arg0INt*5FnMutTRRNtNt*9arg_group8ArgGroupEE8call_mut*
      .text*._RNvXs1_NtNtNt*4core3ops8function5implsQNCNvMs_NtNt*12kubecred_aks9azure_cli7profileNt*5Files12only_account0INt*5FnMutTRRNt*7AccountEE8call_mut*
      .text*._RNvXs1_NtNtNt*4core3ops8function5implsQNCNvNtNt*13kubecred_core7formats3ini5liness_0INt*5FnMutTjEE8call_mut*12kubecred_aks*
      .text*._RNvXs1b_Nt*3std4pathNt*7DisplayNtNt*4core3fmt7Display3fmt*
      .text*._RNvXs1g_Nt*4core3fmtRNtNt*12kubecred_eks7request11SessionNameNt*5Debug3fmt*
      .text*._RNvXs1i_Nt*4core3fmtRINtNt*5alloc6borrow3CoweENt*7Display3fmt*16aws_smithy_types*
      .text*._RNvXs1i_Nt*4core3fmtRNtNt*12kubecred_aks5names6TenantNt*7Display3fmt*
      .text*._RNvXs1i_Nt*4core3fmtRNtNt*14kubecred_oauth8response13ErrorResponseNt*7Display3fmt*16kubecred_rancher*
      .text*._RNvXs1i_Nt*4core3fmtRNtNt*3url4host4HostNt*7Display3fmt*
      .text*._RNvXs1i_Nt*4core3fmtRNtNtNt*12kubecred_gke3adc11credentials11CredentialsNt*7Display3fmt*
      .text*._RNvXs1i_Nt*4core3fmtRNtNtNt*9aws_sigv412http_request17canonical_request16CanonicalRequestNt*7Display3fmt*
      .text*._RNvXs1i_Nt*4core3fmtReNt*7Display3fmt*12kubecred_eks*
      .text*._RNvXs1i_Nt*4core3fmtReNt*7Display3fmt*14rustc_demangle*
      .text*._RNvXs1i_Nt*4core3fmtReNt*7Display3fmt*7zerovec*
      .text*._RNvXs2_*16percent_encodingINtNt*5alloc6borrow3CowShEINtNt*4core7convert4FromNt*13PercentDecodeE4from*
      .text*._RNvXs2_Nt*12kubecred_aks6targetNt*6TargetNtNt*4core3fmt7Display3fmt*
      .text*._RNvXs2_Nt*12kubecred_aks9azure_cliNt*8AzureCliNtNt*4core3fmt7Display3fmt*
      .text*._RNvXs2_Nt*3url4hostINt*4HostINtNt*5alloc6borrow3CoweEENtNt*4core3fmt7Display3fmt*
      .text*._RNvXs2_Nt*5alloc3streNtNt*6borrow7ToOwned8to_owned*
      .text*._RNvXs2_NtNt*12clap_builder7builder10styled_strNt*9StyledStrINtNt*4core7convert4FromReE4from*
      .text*._RNvXs2_NtNt*4core3str5lossyNt*10Utf8ChunksNtNtNtNt*4iter6traits8iterator8Iterator4next*
      .text*._RNvXs2_NtNt*5alloc3vec11spec_extendINt*3VecTRe*EEINt*10SpecExtendR*INtNtNt*4core5slice4iter4Iter*EE11spec_extend*13kubecred_core*
      .text*._RNvXs2_NtNtNt*8kubecred9platforms3eks6nativeNt*4ArgsNtNt*12clap_builder6derive4Args12augment_args*
      .text*._RNvXs2_NtNtNt*8kubecred9platforms4oidc6nativeNt*4ArgsNtNt*12clap_builder6derive4Args12augment_args*
      .text*._RNvXs3_Nt*12kubecred_aks5namesNt*6TenantNtNtNt*4core3str6traits7FromStr8from_str*
      .text*._RNvXs3_Nt*12kubecred_gke7requestNt*4ModeNtNtNt*4core3str6traits7FromStr8from_str*
      .text*._RNvXs3_Nt*4core4bstrNt*7ByteStrNtNt*3fmt7Display3fmt*
      .text*._RNvXs3_NtNt*4core4hash3sipINt*6HasherNt*11Sip13RoundsENt*6Hasher5write*12kubecred_eks*
      .text*._RNvXs3_NtNt*4core4hash3sipINt*6HasherNt*11Sip13RoundsENt*6Hasher5write*13kubecred_core*
      .text*._RNvXs3_NtNt*8kubecred9platforms11token_flagsNt*10TokenFlagsNtNt*12clap_builder6derive14FromArgMatches20from_arg_matches_mut*
      .text*._RNvXs3_NtNtNt*4core3fmt3num3imptNt*7Display3fmt*
      .text*._RNvXs3_NtNtNt*8kubecred9platforms7rancher6nativeNt*4ArgsNtNt*12clap_builder6derive14CommandFactory7command*
      .text*._RNvXs4_Nt*12kubecred_aks5namesNt*6TenantNtNt*4core3fmt7Display3fmt*
      .text*._RNvXs4_Nt*3std3envNt*10SplitPathsNtNtNtNt*4core4iter6traits8iterator8Iterator4next*
      .text*._RNvXs4_Nt*5alloc6stringNt*6StringNtNt*4core5clone5Clone5clone*
      .text*._RNvXs4_NtNt*4time7interop25offsetdatetime_systemtimeNtNt*16offset_date_time14OffsetDateTimeINtNt*4core7convert4FromNtNt*3std4time10SystemTimeE4from*
      .text*._RNvXs4_NtNt*8kubecred9platforms11token_flagsNt*10TokenFlagsNtNt*12clap_builder6derive4Args12augment_args*
      .text*._RNvXs4_NtNtNt*12clap_builder7builder12value_parser12impl_preludeINt*22__infer_ValueParser_forNtNt*12kubecred_aks5cloud5CloudENt*14__impls_FromStr12value_parser*
      .text*._RNvXs4_NtNtNt*12clap_builder7builder12value_parser12impl_preludeINt*22__infer_ValueParser_forNtNt*12kubecred_aks5names6TenantENt*14__impls_FromStr12value_parse*
      .text*._RNvXs4_NtNtNt*12clap_builder7builder12value_parser12impl_preludeINt*22__infer_ValueParser_forNtNt*12kubecred_aks5names8ServerIdENt*14__impls_FromStr12value_par*
      .text*._RNvXs4_NtNtNt*12clap_builder7builder12value_parser12impl_preludeINt*22__infer_ValueParser_forNtNt*12kubecred_eks6region6RegionENt*14__impls_FromStr12value_pars*
      .text*._RNvXs4_NtNtNt*12clap_builder7builder12value_parser12impl_preludeINt*22__infer_ValueParser_forNtNt*12kubecred_gke5names13ImpersonationENt*14__impls_FromStr12val*
      .text*._RNvXs4_NtNtNt*12clap_builder7builder12value_parser12impl_preludeINt*22__infer_ValueParser_forNtNt*12kubecred_gke5names7AccountENt*14__impls_FromStr12value_pars*
      .text*._RNvXs4_NtNtNt*12clap_builder7builder12value_parser12impl_preludeINt*22__infer_ValueParser_forNtNt*16kubecred_rancher7address7AddressENt*14__impls_FromStr12valu*
      .text*._RNvXs4_NtNtNt*12clap_builder7builder12value_parser12impl_preludeINt*22__infer_ValueParser_forNtNtNt*16kubecred_rancher4auth9providers12AuthProviderENt*14__impl*
      .text*._RNvXs4_NtNtNt*8kubecred9platforms3aks6nativeNt*4ArgsNtNt*12clap_builder6derive4Args12augment_args*
      .text*._RNvXs4_NtNtNt*8kubecred9platforms3gke11auth_pluginNt*11PluginFlagsNtNt*12clap_builder6derive14FromArgMatches20from_arg_matches_mut*
      .text*._RNvXs5_Nt*10serde_json4readNt*9SliceReadNt*4Read10ignore_str*
      .text*._RNvXs5_Nt*10serde_json4readNt*9SliceReadNt*4Read9parse_str*
      .text*._RNvXs5_NtNt*12clap_builder7builder10styled_strNt*9StyledStrNtNt*4core3fmt5Write9write_str*
      .text*._RNvXs5_NtNt*9aws_sigv412http_request17canonical_requestNt*19CanonicalHeaderNameNtNt*4core3cmp3Ord3cmp*
      .text*._RNvXs5_NtNtNt*12clap_builder6parser7matches11arg_matchesINt*6ValuesNtNt*5alloc6string6StringENtNtNtNt*4core4iter6traits8iterator8Iterator4next*8kubecred*
      .text*._RNvXs5_NtNtNt*8kubecred9platforms3gke11auth_pluginNt*11PluginFlagsNtNt*12clap_builder6derive4Args12augment_args*
      .text*._RNvXs6_Nt*20aws_credential_types16credentials_implNtNtNt*22aws_smithy_runtime_api6client8identity8IdentityINtNt*4core7convert4FromNt*11CredentialsE4from*
      .text*._RNvXs6_Nt*3std4timeNt*10SystemTimeINtNtNt*4core3ops5arith3AddNtNt*4time8DurationE3add*
      .text*._RNvXs6_NtNt*4core3net7ip_addrNt*8Ipv4AddrNtNt*3fmt7Display3fmt*
      .text*._RNvXs6_NtNtNt*8kubecred9platforms7rancher6nativeNt*10PlaceFlagsNtNt*12clap_builder6derive14FromArgMatches20from_arg_matches_mut*
      .text*._RNvXs7_Nt*12kubecred_eks6sourceNt*11LocalSourceNtNt*4core3fmt7Display3fmt*
      .text*._RNvXs7_Nt*3url6parserNt*5InputNtNtNtNt*4core4iter6traits8iterator8Iterator4next*
      .text*._RNvXs7_NtNt*12clap_builder7builder7commandNt*7CommandINtNtNt*4core3ops5index5IndexRNtNtNt*4util2id2IdE5index*
      .text*._RNvXs7_NtNt*13kubecred_oidc6person5storeNt*6SignInNtNt*4core5clone5Clone5clone*
      .text*._RNvXs7_NtNt*9aws_sigv412http_request17canonical_requestNt*12SigningScopeNtNt*4core3fmt7Display3fmt*
      .text*._RNvXs7_NtNtNt*8kubecred9platforms3eks7aws_cliNt*6OutputNtNt*12clap_builder6derive9ValueEnum17to_possible_value*
      .text*._RNvXs7_NtNtNt*8kubecred9platforms7rancher6nativeNt*10PlaceFlagsNtNt*12clap_builder6derive4Args12augment_args*
      .text*._RNvXs8_Nt*10serde_json4readNt*7StrReadNt*4Read9parse_str*
      .text*._RNvXs8_Nt*4http3uriNt*5PartsINtNt*4core7convert4FromNt*3UriE4from*
      .text*._RNvXs8_NtNtNt*4core3fmt3num3impmNt*7Display3fmt*
      .text*._RNvXs8_NtNtNt*8kubecred9platforms7rancher6nativeNt*13PasswordFlagsNtNt*12clap_builder6derive14FromArgMatches20from_arg_matches_mut*
      .text*._RNvXs9_NtNt*8kubecred9platforms11token_flagsNt*9WaitFlagsNtNt*12clap_builder6derive14FromArgMatches20from_arg_matches_mut*
      .text*._RNvXs9_NtNt*9aws_sigv412http_request17canonical_requestNt*12StringToSignNtNt*4core3fmt7Display3fmt*
      .text*._RNvXs9_NtNtNt*8kubecred9platforms7rancher6nativeNt*13PasswordFlagsNtNt*12clap_builder6derive4Args12augment_args*
      .text*._RNvXsC_NtNt*12clap_builder7builder12value_parserNt*15BoolValueParserNt*16TypedValueParser9parse_ref*
      .text*._RNvXsD_NtNt*4http6header3mapINt*9ValueIterNtNt*5value11HeaderValueENtNtNtNt*4core4iter6traits8iterator8Iterator4next*9aws_sigv4*
      .text*._RNvXsE_Nt*5bytes5bytesNt*5BytesINtNt*4core7convert4FromINtNt*5alloc3vec3VechEE4from*
      .text*._RNvXsI_NtNt*12clap_builder7builder12value_parserNt*18BoolishValueParserNt*16TypedValueParser9parse_ref*
      .text*._RNvXsQ_NtNt*3std3ffi6os_strNt*7DisplayNtNt*4core3fmt7Display3fmt*
      .text*._RNvXsR_Nt*4core6optionINt*6OptionReENtNt*3fmt5Debug3fmt*12kubecred_aks*
      .text*._RNvXsX_NtNt*4core3str4iterINt*5SplitcENtNtNtNt*4iter6traits8iterator8Iterator4next*12kubecred_aks*
      .text*._RNvXsZ_Nt*5alloc6stringNt*6StringNtNt*4core3fmt5Write10write_char.74*
      .text*._RNvXsZ_Nt*5alloc6stringNt*6StringNtNt*4core3fmt5Write9write_str*
      .text*._RNvXsZ_Nt*5alloc6stringNt*6StringNtNt*4core3fmt5Write9write_str.5089*
      .text*._RNvXsZ_Nt*5alloc6stringNt*6StringNtNt*4core3fmt5Write9write_str.73*
      .text*._RNvXs_Nt*10serde_json5valueNt*5ValueNtNt*4core3fmt7Display3fmt*
      .text*._RNvXs_Nt*12kubecred_aks16managed_identityNt*15ManagedIdentityNtNt*13kubecred_core8provider8Identity5token*
      .text*._RNvXs_Nt*12kubecred_aks5namesNt*8ServerIdNtNt*4core7default7Default7default*
      .text*._RNvXs_Nt*12kubecred_aks7requestNt*4ModeNtNtNt*4core3str6traits7FromStr8from_str*
      .text*._RNvXs_Nt*12kubecred_eks6regionNt*6RegionNtNtNt*4core3str6traits7FromStr8from_str*
      .text*._RNvXs_Nt*12kubecred_eks7requestNt*3EksNtNt*13kubecred_core8provider8Provider7resolve*
      .text*._RNvXs_Nt*12kubecred_eks8identityNt*11AwsIdentityNtNt*13kubecred_core8provider8Identity5token*
      .text*._RNvXs_Nt*12kubecred_gke3adcNt*3AdcNtNt*13kubecred_core8provider8Identity5token*
      .text*._RNvXs_Nt*12kubecred_gke6gcloudNt*6GcloudNtNt*13kubecred_core8provider8Identity5token*
      .text*._RNvXs_Nt*12kubecred_gke7requestNt*3GkeNtNt*13kubecred_core8provider8Provider7resolve*
      .text*._RNvXs_Nt*13kubecred_oidc6personNt*4UserNtNt*13kubecred_core8provider8Identity5token*
      .text*._RNvXs_Nt*13kubecred_oidc7requestNt*4OidcNtNt*13kubecred_core8provider8Provider7resolve*
      .text*._RNvXs_Nt*16kubecred_rancher10static_keyNt*9StaticKeyNtNt*13kubecred_core8provider8Identity5token*
      .text*._RNvXs_NtNt*12kubecred_gke3adc11credentialsNt*11CredentialsNtNt*4core3fmt7Display3fmt*
      .text*._RNvXs_NtNt*12kubecred_gke3adc6searchNt*5FoundNtNt*4core3fmt7Display3fmt*
      .text*._RNvXs_NtNt*3std2io5stdioNt*9StdoutRawNt*5Write9write_all*
      .text*._RNvXs_NtNt*4core3str7patternNt*12CharSearcherNt*8Searcher10next_match*
      .text*._RNvXs_NtNt*5alloc3vec11spec_extendINt*3VechEINt*10SpecExtendhINtNt*4core6option8IntoIterhEE11spec_extend*10serde_json*
      .text*._RNvXs_NtNt*5alloc3vec21spec_from_iter_nestedINt*3VecNtNt*6string6StringEINt*18SpecFromIterNested*INtNt*4core6option8IntoIter*EE9from_iter*16kubecred_rancher*
      .text*._RNvXs_NtNt*5alloc3vec21spec_from_iter_nestedINt*3VecNtNt*6string6StringEINt*18SpecFromIterNested*INtNtNtNt*4core4iter8adapters3map3MapINtNt*9into_iter8IntoIter*
      .text*._RNvXs_NtNt*5alloc3vec21spec_from_iter_nestedINt*3VecTReNtNt*6string6StringEEINt*18SpecFromIterNested*INtNt*4core6option8IntoIter*EE9from_iter*12kubecred_aks*
      .text*._RNvXs_NtNt*6base646engine15general_purposeNt*14GeneralPurposeNt*6Engine15internal_encode*
      .text*._RNvXs_NtNt*8kubecred7formats15exec_credentialNt*10ApiVersionNtNtNt*4core3str6traits7FromStr8from_str*
      .text*._RNvXs_NtNt*9aws_sigv412http_request8settingsNt*15SigningSettingsNtNt*4core7default7Default7default*
      .text*._RNvXs_NtNtNt*4core4iter8adapters6clonedINt*6ClonedINtNt*6filter6FilterINtNtNt*5slice4iter4IterNtNt*16kubecred_rancher5store9StoredKeyENCNv*8defaults0EENtNtNt*6*
      .text*._RNvXs_NtNtNt*4core4iter8adapters6clonedINt*6ClonedINtNtNt*5slice4iter4IterNtNtNt*12clap_builder7builder14possible_value13PossibleValueEENtNtNt*6traits8iterator*
      .text*._RNvXs_NtNtNt*4core4iter8adapters6copiedINt*6CopiedINtNt*5chain5ChainINtNtNt*5slice4iter4IterReE*EENtNtNt*6traits8iterator8Iterator4next*12clap_builder*
      .text*._RNvXs_NtNtNt*4core4iter8adapters6copiedINt*6CopiedINtNt*5chain5ChainINtNtNt*5slice4iter4IterReE*EENtNtNt*6traits8iterator8Iterator9size_hint*12clap_builder*
      .text*._RNvXs_NtNtNt*8kubecred7storage5cache4diskNt*9DiskStoreNtNtNt*13kubecred_core5cache5store5Store11swap_caller*
      .text*._RNvXs_NtNtNt*8kubecred7storage5cache4diskNt*9DiskStoreNtNtNt*13kubecred_core5cache5store5Store4read*
      .text*._RNvXs_NtNtNt*8kubecred9platforms3eks4argoNt*4ArgsNtNt*12clap_builder6derive14CommandFactory7command*
      .text*._RNvXs_NtNtNt*8kubecred9platforms3eks7aws_cliNt*4ArgsNtNt*12clap_builder6derive14CommandFactory7command*
      .text*._RNvXs_NvMs_NtNt*5alloc3ffi5c_strNt*7CString3newRShNt*11SpecNewImpl13spec_new_impl*
      .text*._RNvXsa_Nt*3std2fsNt*4FileNtNt*2io4Read4read*
      .text*._RNvXsa_Nt*3std2fsNt*4FileNtNt*2io4Read8read_buf*
      .text*._RNvXsa_Nt*5alloc3vecINt*3VecNtNt*6string6StringENtNt*4core5clone5Clone5clone*6webpki*
      .text*._RNvXsa_Nt*5alloc3vecINt*3VecNtNtNt*12clap_builder4util2id2IdENtNt*4core5clone5Clone5clone*
      .text*._RNvXsa_Nt*5alloc3vecINt*3VecNtNtNt*12clap_builder7builder3str3StrENtNt*4core5clone5Clone5clone*
      .text*._RNvXsa_Nt*5alloc3vecINt*3VecNtNtNt*4core3net11socket_addr10SocketAddrENtNt*5clone5Clone5clone*13kubecred_oidc*
      .text*._RNvXsa_Nt*5alloc3vecINt*3VecTNtNt*6string6String*EENtNt*4core5clone5Clone5clone*13kubecred_oidc*
      .text*._RNvXsa_Nt*5alloc3vecINt*3VecTNtNt*6string6StringNtNt*13kubecred_core6secret6SecretEENtNt*4core5clone5Clone5clone*13kubecred_oidc*
      .text*._RNvXsa_Nt*5alloc3vecINt*3VechENtNt*4core5clone5Clone5clone*3der*
      .text*._RNvXsa_NtNt*8kubecred9platforms11token_flagsNt*9WaitFlagsNtNt*12clap_builder6derive4Args12augment_args*
      .text*._RNvXsa_NtNtNt*8kubecred9platforms4oidc6nativeNt*4ModeNtNt*12clap_builder6derive9ValueEnum17to_possible_value*
      .text*._RNvXsb_Nt*3std2fsNt*4FileNtNt*2io5Write5write*
      .text*._RNvXsb_Nt*5alloc6borrowINt*3CoweENtNt*4core3fmt7Display3fmt*16aws_smithy_types*
      .text*._RNvXsc_Nt*12kubecred_aks7requestNt*8SettingsNtNt*4core5clone5Clone5clone*
      .text*._RNvXsc_Nt*3std2fsNt*4FileNtNt*2io4Seek4seek*
      .text*._RNvXsc_NtNt*12clap_builder7builder12value_parserFG_RL0_eEINtNt*4core6result6ResultNtNt*12kubecred_aks5names8ServerIdNtNt*13kubecred_core5error5ErrorENt*14AnyVa*
      .text*._RNvXsc_NtNt*12clap_builder7builder12value_parserFG_RL0_eEINtNt*4core6result6ResultNtNt*12kubecred_eks6region6RegionNtNt*13kubecred_core5error5ErrorENt*14AnyVal*
      .text*._RNvXsc_NtNt*12clap_builder7builder12value_parserFG_RL0_eEINtNt*4core6result6ResultNtNt*16kubecred_rancher7address7AddressNtNt*13kubecred_core5error5ErrorENt*14*
      .text*._RNvXsc_NtNt*12clap_builder7builder12value_parserINt*15EnumValueParserNtNtNtNt*8kubecred9platforms3eks7aws_cli6OutputENt*14AnyValueParser10parse_ref_*
      .text*._RNvXsc_NtNt*12clap_builder7builder12value_parserINt*15EnumValueParserNtNtNtNt*8kubecred9platforms3eks7aws_cli6OutputENt*14AnyValueParser15possible_values*
      .text*._RNvXsc_NtNt*12clap_builder7builder12value_parserINt*15EnumValueParserNtNtNtNt*8kubecred9platforms3eks7aws_cli6OutputENt*14AnyValueParser7type_id*
      .text*._RNvXsc_NtNt*12clap_builder7builder12value_parserINt*15EnumValueParserNtNtNtNt*8kubecred9platforms4oidc6native4ModeENt*14AnyValueParser10parse_ref_*
      .text*._RNvXsc_NtNt*12clap_builder7builder12value_parserINt*15EnumValueParserNtNtNtNt*8kubecred9platforms4oidc6native4ModeENt*14AnyValueParser15possible_values*
      .text*._RNvXsc_NtNt*12clap_builder7builder12value_parserINt*15EnumValueParserNtNtNtNt*8kubecred9platforms4oidc6native4ModeENt*14AnyValueParser7type_id*
      .text*._RNvXsc_NtNt*12clap_builder7builder12value_parserNt*15BoolValueParserNt*14AnyValueParser10parse_ref_*
      .text*._RNvXsc_NtNt*12clap_builder7builder12value_parserNt*15BoolValueParserNt*14AnyValueParser15possible_values*
      .text*._RNvXsc_NtNt*12clap_builder7builder12value_parserNt*15BoolValueParserNt*14AnyValueParser7type_id*
      .text*._RNvXsc_NtNt*12clap_builder7builder12value_parserNt*17StringValueParserNt*14AnyValueParser10parse_ref_*
      .text*._RNvXsc_NtNt*12clap_builder7builder12value_parserNt*17StringValueParserNt*14AnyValueParser15possible_values*
      .text*._RNvXsc_NtNt*12clap_builder7builder12value_parserNt*17StringValueParserNt*14AnyValueParser7type_id*
      .text*._RNvXsc_NtNt*12clap_builder7builder12value_parserNt*18BoolishValueParserNt*14AnyValueParser10parse_ref_*8kubecred*
      .text*._RNvXsc_NtNt*12clap_builder7builder12value_parserNt*18BoolishValueParserNt*14AnyValueParser15possible_values*8kubecred*
      .text*._RNvXsc_NtNt*12clap_builder7builder12value_parserNt*20PossibleValuesParserNt*14AnyValueParser10parse_ref_*8kubecred*
      .text*._RNvXsc_NtNt*12clap_builder7builder12value_parserNt*20PossibleValuesParserNt*14AnyValueParser15possible_values*8kubecred*
      .text*._RNvXsc_NtNt*12clap_builder7builder12value_parserNvMs1_Nt*12kubecred_eks7requestNt*7Cluster7from_idNt*14AnyValueParser7type_id*8kubecred*
      .text*._RNvXsc_NtNt*12clap_builder7builder12value_parserNvMs1_Nt*12kubecred_eks7requestNt*7Cluster9from_nameNt*14AnyValueParser10parse_ref_*8kubecred*
      .text*._RNvXsc_NtNt*12clap_builder7builder12value_parserNvNtNt*8kubecred9platforms11token_flags13parse_timeoutNt*14AnyValueParser7type_id*
      .text*._RNvXsd_NtNt*12clap_builder7builder12value_parserFG_RL0_eEINtNt*4core6result6ResultNtNt*12kubecred_aks5names6TenantNtNt*13kubecred_core5error5ErrorENt*16TypedVa*
      .text*._RNvXsd_NtNt*12clap_builder7builder12value_parserFG_RL0_eEINtNt*4core6result6ResultNtNt*12kubecred_eks6region6RegionNtNt*13kubecred_core5error5ErrorENt*16TypedV*
      .text*._RNvXsd_NtNt*12clap_builder7builder12value_parserFG_RL0_eEINtNt*4core6result6ResultNtNt*16kubecred_rancher7address7AddressNtNt*13kubecred_core5error5ErrorENt*16*
      .text*._RNvXsd_NtNt*12clap_builder7builder12value_parserNvMs1_Nt*12kubecred_eks7requestNt*7Cluster9from_nameNt*16TypedValueParser9parse_ref*8kubecred*
      .text*._RNvXse_*7secrecyINt*9SecretBoxeEINtNt*4core7convert4FromReE4from*
      .text*._RNvXse_NtNt*5alloc3vec9into_iterINt*8IntoIterNtNt*3std4path7PathBufENtNtNt*4core3ops4drop4Drop4drop*13kubecred_core*
      .text*._RNvXse_NtNt*5alloc3vec9into_iterINt*8IntoIterNtNtNt*3std3ffi6os_str8OsStringENtNtNt*4core3ops4drop4Drop4drop*8clap_lex*
      .text*._RNvXse_NtNt*5alloc3vec9into_iterINt*8IntoIterTNtNtNt*3std3ffi6os_str8OsString*EENtNtNt*4core3ops4drop4Drop4drop*13kubecred_core*
      .text*._RNvXse_NtNtNt*4core3fmt3num3impxNt*7Display3fmt*
      .text*._RNvXsf_Nt*3std2ioINt*4TakeNtNt*2fs4FileENt*4Read4read*13kubecred_core*
      .text*._RNvXsf_Nt*5alloc5boxedINt*3BoxeENtNt*4core5clone5Clone5clone*
      .text*._RNvXsf_NtNt*12clap_builder7builder12value_parserNt*17StringValueParserNt*16TypedValueParser9parse_ref*
      .text*._RNvXsf_NtNt*4core5slice3cmpNtNtNt*12clap_builder4util2id2IdNt*13SliceContains14slice_contains*
      .text*._RNvXsf_NtNt*4core5slice3cmpRNtNtNt*12clap_builder4util2id2IdNt*13SliceContains14slice_contains*
      .text*._RNvXsf_NtNt*4core5slice3cmpReNt*13SliceContains14slice_contains*5serde*
      .text*._RNvXsg_Nt*5alloc6stringNt*16percent_encoding13PercentEncodeNt*13SpecExtendStr16spec_extend_into*
      .text*._RNvXsh_Nt*4core3fmteNt*5Debug3fmt*
      .text*._RNvXsi_Nt*3std4pathNt*10ComponentsNtNtNtNt*4core4iter6traits8iterator8Iterator4next*
      .text*._RNvXsi_NtNt*3std2io5stdioNt*10StdoutLockNt*5Write9write_all*
      .text*._RNvXsj_Nt*3std4pathNt*10ComponentsNtNtNtNt*4core4iter6traits12double_ended19DoubleEndedIterator9next_back*
      .text*._RNvXsk_Nt*4core3fmtcNt*7Display3fmt*
      .text*._RNvXso_Nt*5alloc3vecINt*3VecI*NtNtNt*12clap_builder4util9any_value8AnyValueEENtNtNt*4core3ops4drop4Drop4drop*
      .text*._RNvXso_Nt*5alloc3vecINt*3VecI*NtNtNt*3std3ffi6os_str8OsStringEENtNtNt*4core3ops4drop4Drop4drop*12clap_builder*
      .text*._RNvXso_Nt*5alloc3vecINt*3VecINtNt*4core6option6OptionTNtNtNt*10serde_core7private7content7Content*EEENtNtNt*3ops4drop4Drop4drop*13kubecred_core*
      .text*._RNvXso_Nt*5alloc3vecINt*3VecINtNtNt*12clap_builder4util5graph5ChildNtNt*2id2IdEENtNtNt*4core3ops4drop4Drop4drop*
      .text*._RNvXso_Nt*5alloc3vecINt*3VecINtNtNt*4http6header3map6BucketNtNt*5value11HeaderValueEENtNtNt*4core3ops4drop4Drop4drop*
      .text*._RNvXso_Nt*5alloc3vecINt*3VecNtNtNt*12clap_builder4util9any_value8AnyValueENtNtNt*4core3ops4drop4Drop4drop*
      .text*._RNvXso_Nt*5alloc3vecINt*3VecNtNtNt*12clap_builder7builder14possible_value13PossibleValueENtNtNt*4core3ops4drop4Drop4drop*
      .text*._RNvXso_Nt*5alloc3vecINt*3VecNtNtNt*12clap_builder7builder3arg3ArgENtNtNt*4core3ops4drop4Drop4drop*
      .text*._RNvXso_Nt*5alloc3vecINt*3VecTNtNt*6string6String*EENtNtNt*4core3ops4drop4Drop4drop*12kubecred_aks*
      .text*._RNvXso_Nt*5alloc3vecINt*3VecTNtNt*6string6StringNtNt*13kubecred_core6secret6SecretEENtNtNt*4core3ops4drop4Drop4drop*13kubecred_oidc*
      .text*._RNvXso_Nt*5alloc3vecINt*3VecTNtNtNt*10serde_core7private7content7Content*EENtNtNt*4core3ops4drop4Drop4drop*5serde*
      .text*._RNvXso_Nt*5alloc3vecINt*3VecTNtNtNt*3std3ffi6os_str8OsString*EENtNtNt*4core3ops4drop4Drop4drop*13kubecred_core*
      .text*._RNvXso_NtNt*12clap_builder7builder12value_parserINt*15EnumValueParserNtNtNtNt*8kubecred9platforms3eks7aws_cli6OutputENt*16TypedValueParser9parse_ref*
      .text*._RNvXso_NtNt*12clap_builder7builder12value_parserINt*15EnumValueParserNtNtNtNt*8kubecred9platforms4oidc6native4ModeENt*16TypedValueParser9parse_ref*
      .text*._RNvXsq_Nt*5alloc6stringNt*6StringNtNt*4core3fmt7Display3fmt*
      .text*._RNvXsq_Nt*5alloc6stringNt*6StringNtNt*4core3fmt7Display3fmt.5083*
      .text*._RNvXsr_Nt*5alloc6stringNt*6StringNtNt*4core3fmt5Debug3fmt.5070*
      .text*._RNvXsr_NtNt*12clap_builder7builder12value_parserNt*20PossibleValuesParserNt*16TypedValueParser9parse_ref*
      .text*._RNvXss_NtNt*12clap_builder7builder12value_parserNt*20PossibleValuesParserINtNt*4core7convert4FromARej3_E4from*8kubecred*
      .text*._RNvXst_NtNt*4core3str7patternReNt*7Pattern15is_contained_in.4521*
      .text*._RNvXst_NtNt*4core3str7patternReNt*7Pattern15is_contained_in.5076*
      .text*._RNvXsv_NtNt*4core3str7patternNt*11StrSearcherNt*8Searcher10next_match*
      .text*._RNvXsy_NtNtNt*5alloc11collections5btree3mapINt*8IntoIterNtNt*6string6StringNtNt*10serde_json5value5ValueENtNtNt*4core3ops4drop4Drop4drop*
      .text*._RNvYINtNtNt*4core3str7pattern18MultiCharEqPatternNvMNtNt*4char7methodsc13is_whitespaceENt*7Pattern15is_contained_in*12kubecred_eks*
      .text*._RNvYNCNvNtNtNt*8kubecred9platforms3aks6native7COMMAND0INtNtNt*4core3ops8function6FnOnceTRNtNtNt*13kubecred_core6system3env3EnvRSNtNt*5alloc6string6StringEE9cal*
      .text*._RNvYNCNvNtNtNt*8kubecred9platforms3eks6native7COMMAND0INtNtNt*4core3ops8function6FnOnceTRNtNtNt*13kubecred_core6system3env3EnvRSNtNt*5alloc6string6StringEE9cal*
      .text*._RNvYNCNvNtNtNt*8kubecred9platforms3gke6native7COMMAND0INtNtNt*4core3ops8function6FnOnceTRNtNtNt*13kubecred_core6system3env3EnvRSNtNt*5alloc6string6StringEE9cal*
      .text*._RNvYNCNvNtNtNt*8kubecred9platforms4oidc6native7COMMAND0INtNtNt*4core3ops8function6FnOnceTRNtNtNt*13kubecred_core6system3env3EnvRSNtNt*5alloc6string6StringEE9ca*
      .text*._RNvYNCNvNtNtNt*8kubecred9platforms7rancher6native7COMMAND0INtNtNt*4core3ops8function6FnOnceTRNtNtNt*13kubecred_core6system3env3EnvRSNtNt*5alloc6string6StringEE*
      .text*._RNvYNtNt*3std2fs4FileNtNt*2io5Write9write_all*8tempfile*
      .text*._RNvYNtNvNtNt*9aws_sigv44sign2v428sha256_hex_string_of_display10HashWriterNtNt*4core3fmt5Write10write_char*
      .text*._RNvYRNtNt*3std2fs4FileNtNt*2io4Read10read_exact*8tempfile*
    )
    *libc.a:__longjmp.o(.text .text.*)
    *libc.a:_exit.o(.text .text.*)
    *libc.a:access.o(.text .text.*)
    *libc.a:brk.o(.text .text.*)
    *libc.a:bsd-_setjmp.o(.text .text.*)
    *libc.a:canonicalize.o(.text .text.*)
    *libc.a:clock_gettime.o(.text .text.*)
    *libc.a:close.o(.text .text.*)
    *libc.a:close_nocancel.o(.text .text.*)
    *libc.a:ctype-info.o(.text .text.*)
    *libc.a:cxa_atexit.o(.text .text.*)
    *libc.a:dl-debug.o(.text .text.*)
    *libc.a:dl-early_allocate.o(.text .text.*)
    *libc.a:dl-error.o(.text .text.*)
    *libc.a:dl-exception.o(.text .text.*)
    *libc.a:dl-find_object.o(.text .text.*)
    *libc.a:dl-load.o(.text .text.*)
    *libc.a:dl-lookup.o(.text .text.*)
    *libc.a:dl-open.o(.text .text.*)
    *libc.a:dl-origin.o(.text .text.*)
    *libc.a:dl-reloc-static-pie.o(.text .text.*)
    *libc.a:dl-reloc.o(.text .text.*)
    *libc.a:dl-support.o(.text .text.*)
    *libc.a:dl-sym.o(.text .text.*)
    *libc.a:dl-tls.o(.text .text.*)
    *libc.a:dl-tls_init_tp.o(.text .text.*)
    *libc.a:dl-tunables.o(.text .text.*)
    *libc.a:dlerror.o(.text .text.*)
    *libc.a:dlsym.o(.text .text.*)
    *libc.a:elision-conf.o(.text .text.*)
    *libc.a:errno-loc.o(.text .text.*)
    *libc.a:exit.o(.text .text.*)
    *libc.a:filedoalloc.o(.text .text.*)
    *libc.a:fileops.o(.text .text.*)
    *libc.a:fstat64.o(.text .text.*)
    *libc.a:fstatat64.o(.text .text.*)
    *libc.a:genops.o(.text .text.*)
    *libc.a:getauxval.o(.text .text.*)
    *libc.a:getenv.o(.text .text.*)
    *libc.a:getline.o(.text .text.*)
    *libc.a:getpagesize.o(.text .text.*)
    *libc.a:getppid.o(.text .text.*)
    *libc.a:getrandom.o(.text .text.*)
    *libc.a:getrlimit64.o(.text .text.*)
    *libc.a:init-first.o(.text .text.*)
    *libc.a:init-misc.o(.text .text.*)
    *libc.a:iofclose.o(.text .text.*)
    *libc.a:iofopen.o(.text .text.*)
    *libc.a:iogetdelim.o(.text .text.*)
    *libc.a:isoc99_sscanf.o(.text .text.*)
    *libc.a:libc-cleanup.o(.text .text.*)
    *libc.a:libc-start.o(.text .text.*)
    *libc.a:libc-tls.o(.text .text.*)
    *libc.a:libc_early_init.o(.text .text.*)
    *libc.a:libc_sigaction.o(.text .text.*)
    *libc.a:lseek64.o(.text .text.*)
    *libc.a:malloc.o(.text .text.*)
    *libc.a:memchr-*(.text .text.*)
    *libc.a:memchr.o(.text .text.*)
    *libc.a:memcmp-*(.text .text.*)
    *libc.a:memcmp.o(.text .text.*)
    *libc.a:memcpy.o(.text .text.*)
    *libc.a:memmove-*(.text .text.*)
    *libc.a:memmove.o(.text .text.*)
    *libc.a:mempcpy.o(.text .text.*)
    *libc.a:memset-*(.text .text.*)
    *libc.a:memset.o(.text .text.*)
    *libc.a:mmap64.o(.text .text.*)
    *libc.a:mprotect.o(.text .text.*)
    *libc.a:munmap.o(.text .text.*)
    *libc.a:open64.o(.text .text.*)
    *libc.a:open64_nocancel.o(.text .text.*)
    *libc.a:poll.o(.text .text.*)
    *libc.a:pthread_attr_destroy.o(.text .text.*)
    *libc.a:pthread_attr_extension.o(.text .text.*)
    *libc.a:pthread_attr_getstack.o(.text .text.*)
    *libc.a:pthread_attr_init.o(.text .text.*)
    *libc.a:pthread_attr_setaffinity.o(.text .text.*)
    *libc.a:pthread_getaffinity.o(.text .text.*)
    *libc.a:pthread_getattr_np.o(.text .text.*)
    *libc.a:pthread_key_create.o(.text .text.*)
    *libc.a:pthread_key_delete.o(.text .text.*)
    *libc.a:pthread_mutex_conf.o(.text .text.*)
    *libc.a:pthread_mutex_lock.o(.text .text.*)
    *libc.a:pthread_mutex_unlock.o(.text .text.*)
    *libc.a:pthread_self.o(.text .text.*)
    *libc.a:pthread_setspecific.o(.text .text.*)
    *libc.a:rawmemchr-*(.text .text.*)
    *libc.a:rawmemchr.o(.text .text.*)
    *libc.a:read.o(.text .text.*)
    *libc.a:read_nocancel.o(.text .text.*)
    *libc.a:readlink.o(.text .text.*)
    *libc.a:sbrk.o(.text .text.*)
    *libc.a:setjmp.o(.text .text.*)
    *libc.a:sigaction.o(.text .text.*)
    *libc.a:sigaltstack.o(.text .text.*)
    *libc.a:sigjmp.o(.text .text.*)
    *libc.a:signal.o(.text .text.*)
    *libc.a:stpcpy.o(.text .text.*)
    *libc.a:strcasecmp.o(.text .text.*)
    *libc.a:strcasecmp_l.o(.text .text.*)
    *libc.a:strchr-*(.text .text.*)
    *libc.a:strchr.o(.text .text.*)
    *libc.a:strchrnul.o(.text .text.*)
    *libc.a:strcmp.o(.text .text.*)
    *libc.a:strcpy.o(.text .text.*)
    *libc.a:strcspn-sse4.o(.text .text.*)
    *libc.a:strcspn.o(.text .text.*)
    *libc.a:strdup.o(.text .text.*)
    *libc.a:strlen-*(.text .text.*)
    *libc.a:strlen.o(.text .text.*)
    *libc.a:strncase.o(.text .text.*)
    *libc.a:strncase_l.o(.text .text.*)
    *libc.a:strncmp-*(.text .text.*)
    *libc.a:strncmp.o(.text .text.*)
    *libc.a:strncpy.o(.text .text.*)
    *libc.a:strnlen.o(.text .text.*)
    *libc.a:strops.o(.text .text.*)
    *libc.a:strpbrk.o(.text .text.*)
    *libc.a:strrchr-*(.text .text.*)
    *libc.a:strrchr.o(.text .text.*)
    *libc.a:strsep.o(.text .text.*)
    *libc.a:strspn.o(.text .text.*)
    *libc.a:strstr-sse2-unaligned.o(.text .text.*)
    *libc.a:strstr.o(.text .text.*)
    *libc.a:strtoul.o(.text .text.*)
    *libc.a:strtoul_l.o(.text .text.*)
    *libc.a:syscall.o(.text .text.*)
    *libc.a:sysconf.o(.text .text.*)
    *libc.a:vfscanf-internal.o(.text .text.*)
    *libc.a:wcslen.o(.text .text.*)
    *libc.a:wcsnlen.o(.text .text.*)
    *libc.a:wmemchr.o(.text .text.*)
    *libc.a:wmemset.o(.text .text.*)
    *libc.a:write.o(.text .text.*)
    *libc.a:*(.text .text.*)
  }
}
INSERT BEFORE .text;
