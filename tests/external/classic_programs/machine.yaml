name: machine
runtime: yaml
resources:
  group:
    type: azure:core:ResourceGroup
    properties: {location: West Europe}
  network:
    type: azure:network:VirtualNetwork
    properties:
      resourceGroupName: ${group.name}
      addressSpaces: [10.0.0.0/16]
  subnet:
    type: azure:network:Subnet
    properties:
      resourceGroupName: ${group.name}
      virtualNetworkName: ${network.name}
      addressPrefixes: [10.0.1.0/24]
  rules:
    type: azure:network:NetworkSecurityGroup
    properties:
      resourceGroupName: ${group.name}
      securityRules:
        - name: https
          priority: 100
          direction: Inbound
          access: Allow
          protocol: Tcp
          sourcePortRange: "*"
          destinationPortRange: "443"
          sourceAddressPrefix: 10.0.0.0/8
          destinationAddressPrefix: "*"
  guarded:
    type: azure:network:SubnetNetworkSecurityGroupAssociation
    properties:
      subnetId: ${subnet.id}
      networkSecurityGroupId: ${rules.id}
  card:
    type: azure:network:NetworkInterface
    properties:
      resourceGroupName: ${group.name}
      ipConfigurations:
        - name: internal
          subnetId: ${subnet.id}
          privateIpAddressAllocation: Dynamic
  linux:
    type: azure:compute:LinuxVirtualMachine
    properties:
      resourceGroupName: ${group.name}
      size: Standard_B2s
      adminUsername: keeper
      adminPassword: Made-up-1234
      disablePasswordAuthentication: false
      networkInterfaceIds: ["${card.id}"]
      osDisk: {caching: ReadWrite, storageAccountType: Standard_LRS}
      sourceImageReference: {publisher: Canonical, offer: ubuntu-24_04-lts, sku: server, version: latest}
  zone:
    type: azure:privatedns:Zone
    properties:
      name: inside.example.org
      resourceGroupName: ${group.name}
  link:
    type: azure:privatedns:ZoneVirtualNetworkLink
    properties:
      resourceGroupName: ${group.name}
      privateDnsZoneName: ${zone.name}
      virtualNetworkId: ${network.id}
  record:
    type: azure:privatedns:ARecord
    properties:
      name: linux
      resourceGroupName: ${group.name}
      zoneName: ${zone.name}
      ttl: 300
      records: ["${card.privateIpAddress}"]
